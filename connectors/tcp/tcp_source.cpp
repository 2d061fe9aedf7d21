// Reads from a server, or from the clients of a port. Each connection is a stream of its own, with its own header.
#include <fmt/format.h>
#include <unistd.h>

#include <cerrno>
#include <list>

#include "connectors/input_limits.h"
#include "connectors/options.h"
#include "connectors/sources/source_transports.h"
#include "connectors/sources/stream_cutter.h"
#include "connectors/tcp/tcp.h"

namespace nostos {
namespace {

class TcpSource final : public RecordSource {
 public:
  /// A server ends after `connections` of them. With none, the socket is a client's own.
  TcpSource(Descriptor socket, std::string name, std::uint64_t connections, const SourcePlan& plan,
            const SourceSettings& settings)
      : RecordSource(plan, settings),
        isServer_(connections > 0),
        socket_(std::move(socket)),
        name_(std::move(name)),
        expected_(connections) {}

  void read(Feed& feed) override {
    std::list<Connection> open;
    if (!isServer_) add(open, std::move(socket_), name_, feed);
    for (std::vector<pollfd> watched; socket_ || !open.empty(); watched.clear()) {
      for (const Connection& connection : open) watched.push_back({connection.socket.number(), POLLIN, 0});
      watched.push_back({open.size() < kMaxConnections ? socket_.number() : -1, POLLIN, 0});
      if (awaitInput(feed, interruption_, watched) == Interruption::Outcome::Interrupted) return;
      auto state = watched.begin();
      bool tookAny = false;
      for (auto connection = open.begin(); connection != open.end(); ++state) {
        // One that closed just before the next began has still to be read first, so older connections go first.
        const bool takes = state->revents != 0 && (!tookAny || ++connection->turnsWaited > kMostTurnsWaited);
        tookAny = tookAny || takes;
        connection = takes && !receive(*connection) ? open.erase(connection) : std::next(connection);
      }
      if (state->revents != 0) accept(open, feed);
    }
    feed.end();
  }

  void interrupt() override { interruption_.trigger(); }

 private:
  static constexpr int kMostTurnsWaited = 64;

  struct Connection {
    Descriptor socket;
    StreamCutter cutter;
    int turnsWaited = 0;
  };

  bool outlivesOrigins() const override { return isServer_; }

  void add(std::list<Connection>& open, Descriptor socket, std::string name, Feed& feed) {
    open.push_back(
        {std::move(socket), StreamCutter(*this, feed, std::make_shared<RecordOrigin>(RecordOrigin{std::move(name)}))});
  }

  void accept(std::list<Connection>& open, Feed& feed) {
    Descriptor socket = acceptFrom(socket_);
    if (!socket) return;
    add(open, std::move(socket), fmt::format("{} (connection {})", name_, ++accepted_), feed);
    if (accepted_ == expected_) socket_ = Descriptor();
  }

  /// False once the connection is over.
  bool receive(Connection& connection) {
    connection.turnsWaited = 0;
    const std::span<char> space = connection.cutter.space();
    const ssize_t count = ::read(connection.socket.number(), space.data(), space.size());
    if (count > 0) return connection.cutter.commit(count);
    if (count == 0) {
      connection.cutter.finish();
    } else if (errno == EAGAIN || errno == EINTR) {
      return true;
    } else if (isServer_) {
      connection.cutter.breakOff("the connection broke off within this record");
    } else {
      failWithErrno("read from", name_);
    }
    return false;
  }

  bool isServer_;
  Descriptor socket_;
  std::string name_;
  std::uint64_t expected_;
  std::uint64_t accepted_ = 0;
  Interruption interruption_;
};

}  // namespace

SourceTransport bindTcpServerSource(Options& options) {
  const TcpAddress address = TcpAddress::from(options);
  const std::int64_t connections = options.integer("connections", INT64_MAX, 1, INT64_MAX);
  return {.open = [=](const SourcePlan& plan, const SourceSettings& settings) {
    return std::make_unique<TcpSource>(listenOn(address), address.toString(), connections, plan, settings);
  }};
}

SourceTransport bindTcpClientSource(Options& options) {
  const TcpAddress address = TcpAddress::from(options);
  const Duration timeout = connectTimeoutOption(options, baseTimeUnit(options));
  return {.open = [=](const SourcePlan& plan, const SourceSettings& settings) {
    return std::make_unique<TcpSource>(connectTo(address, timeout), address.toString(), 0, plan, settings);
  }};
}

}  // namespace nostos
