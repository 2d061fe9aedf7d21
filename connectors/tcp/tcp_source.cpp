// Reads from a server, or from the clients of a port. Each connection is a stream of its own, with its own header.
#include <fmt/format.h>
#include <unistd.h>

#include <cerrno>
#include <list>

#include "connectors/kit/input_limits.h"
#include "connectors/tcp/tcp_transports.h"
#include "nostos/tcp.h"

namespace nostos {
namespace {

class TcpReader final : public Reader {
 public:
  /// A server ends after `connections` of them. With none, the socket is a client's own.
  TcpReader(Descriptor socket, std::string name, std::uint64_t connections)
      : isServer_(connections > 0), socket_(std::move(socket)), name_(std::move(name)), expected_(connections) {}

  void read(Intake& intake) override {
    std::list<Connection> open;
    if (!isServer_) add(open, std::move(socket_), name_, intake);
    for (std::vector<pollfd> watched; socket_ || !open.empty(); watched.clear()) {
      for (const Connection& connection : open) watched.push_back({connection.socket.number(), POLLIN, 0});
      watched.push_back({open.size() < kMaxConnections ? socket_.number() : -1, POLLIN, 0});
      if (!intake.wait(kInfinity, watched)) return;
      auto state = watched.begin();
      bool tookAny = false;
      for (auto connection = open.begin(); connection != open.end(); ++state) {
        // One that closed just before the next began has still to be read first, so older connections go first.
        const bool takes = state->revents != 0 && (!tookAny || ++connection->turnsWaited > kMostTurnsWaited);
        tookAny = tookAny || takes;
        connection = takes && !receive(*connection) ? open.erase(connection) : std::next(connection);
      }
      if (state->revents != 0) accept(open, intake);
    }
  }

 private:
  static constexpr int kMostTurnsWaited = 64;

  struct Connection {
    Descriptor socket;
    std::unique_ptr<ByteStream> bytes;
    int turnsWaited = 0;
  };

  static void add(std::list<Connection>& open, Descriptor socket, std::string name, Intake& intake) {
    open.push_back({std::move(socket), intake.openStream(std::move(name))});
  }

  void accept(std::list<Connection>& open, Intake& intake) {
    Descriptor socket = acceptFrom(socket_);
    if (!socket) return;
    add(open, std::move(socket), fmt::format("{} (connection {})", name_, ++accepted_), intake);
    if (accepted_ == expected_) socket_ = Descriptor();
  }

  /// False once the connection is over.
  bool receive(Connection& connection) {
    connection.turnsWaited = 0;
    const std::span<char> space = connection.bytes->space();
    const ssize_t count = ::read(connection.socket.number(), space.data(), space.size());
    if (count > 0) return connection.bytes->commit(count);
    if (count == 0) {
      connection.bytes->finish();
    } else if (errno == EAGAIN || errno == EINTR) {
      return true;
    } else if (isServer_) {
      connection.bytes->breakOff("the connection broke off within this record");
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
};

}  // namespace

SourceBinding bindTcpServerSource(Options& options) {
  const TcpAddress address = TcpAddress::from(options);
  const std::int64_t connections = options.integer("connections", INT64_MAX, 1, INT64_MAX);
  const auto open = [=](const ReaderSettings&) {
    return std::make_unique<TcpReader>(listenOn(address), address.toString(), connections);
  };
  return {address.toString(), open, SourceBinding::Carries::ManyStreams};
}

SourceBinding bindTcpClientSource(Options& options) {
  const TcpAddress address = TcpAddress::from(options);
  const auto open = [=, timeout = connectTimeoutOption(options)](const ReaderSettings&) {
    return std::make_unique<TcpReader>(connectTo(address, timeout), address.toString(), 0);
  };
  return {address.toString(), open, SourceBinding::Carries::OneStream};
}

}  // namespace nostos
