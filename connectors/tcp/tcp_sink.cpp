// Writes to a server, or to every client of a port. The slowest reader sets the pace.
#include <sys/socket.h>

#include <array>
#include <cerrno>

#include "connectors/kit/input_limits.h"
#include "connectors/kit/pending_bytes.h"
#include "connectors/tcp/tcp_transports.h"
#include "nostos/connector.h"
#include "nostos/tcp.h"

namespace nostos {
namespace {

class TcpSink final : public Sink {
 public:
  /// A server holds its first rows until `awaited` clients have come. Without that the socket is a client's own.
  TcpSink(Descriptor socket, std::string name, std::optional<std::size_t> awaited, std::unique_ptr<Encoder> encoder)
      : name_(std::move(name)), awaited_(awaited.value_or(0)), encoder_(std::move(encoder)) {
    if (awaited) {
      listener_ = std::move(socket);
    } else {
      peers_.push_back({std::move(socket), encoder_->header()});
    }
  }

  void write(const Input& input) override { pending_.addRows(*encoder_, input.batch(), 0, input.batch().size()); }

  bool tryFlush() override {
    acceptWaiting();
    if (awaited_ > 0) return false;
    bool done = true;
    std::erase_if(peers_, [&](Peer& peer) {
      const bool alive = send(peer);
      done = done && (!alive || isServed(peer));
      return !alive;
    });
    if (done) settle();
    return done;
  }

  void flush() override {
    while (!tryFlush()) {
      std::vector<pollfd> watched{{awaited_ > 0 ? listener_.number() : -1, POLLIN, 0}};
      for (const Peer& peer : peers_) {
        if (awaited_ == 0 && !isServed(peer)) watched.push_back({peer.socket.number(), POLLOUT, 0});
      }
      if (interruption_.waitFor(watched) != Interruption::Outcome::Interrupted) continue;
      // Whoever has half a record cannot be sent another.
      std::erase_if(peers_, [&](const Peer& peer) { return !isServed(peer); });
      return settle();
    }
  }

  void close() override {
    if (awaited_ == 0) flush();
    for (const Peer& peer : peers_) {
      // Closing with unread input would reset the connection and lose what is still on its way.
      std::array<char, 4096> unread;
      for (int i = 0; i < 1024 && recv(peer.socket.number(), unread.data(), unread.size(), 0) > 0;) ++i;
    }
    peers_.clear();
    listener_ = Descriptor();
  }

  void interrupt() override { interruption_.trigger(); }
  std::uint64_t undelivered() const override { return undelivered_; }

 private:
  struct Peer {
    Descriptor socket;
    std::string header;
    /// Of the pending bytes.
    std::size_t sent = 0;
  };

  bool isServed(const Peer& peer) const { return peer.header.empty() && peer.sent == pending_.bytes().size(); }

  void acceptWaiting() {
    while (listener_ && peers_.size() < kMaxConnections) {
      Descriptor socket = acceptFrom(listener_);
      if (!socket) return;
      peers_.push_back({std::move(socket), encoder_->header()});
      if (awaited_ > 0) --awaited_;
    }
  }

  /// Sends what the socket takes. False if a client has gone.
  bool send(Peer& peer) {
    while (!isServed(peer)) {
      const std::string_view bytes = peer.header.empty() ? pending_.bytes().substr(peer.sent) : peer.header;
      const ssize_t count = ::send(peer.socket.number(), bytes.data(), bytes.size(), MSG_NOSIGNAL);
      if (count < 0) return errno == EAGAIN || errno == EINTR || lose();
      if (peer.header.empty()) {
        furthest_ = std::max(furthest_, peer.sent += count);
      } else {
        peer.header.erase(0, count);
      }
    }
    return true;
  }

  bool lose() {
    if (listener_) return false;
    settle();
    failWithErrno("write to", name_);
  }

  /// Rows that went to nobody are undelivered.
  void settle() {
    undelivered_ += pending_.rowsAfter(std::exchange(furthest_, 0));
    pending_.clear();
    for (Peer& peer : peers_) peer.sent = 0;
  }

  std::string name_;
  Descriptor listener_;
  std::size_t awaited_;
  std::unique_ptr<Encoder> encoder_;
  std::vector<Peer> peers_;
  PendingBytes pending_;
  std::size_t furthest_ = 0;
  Interruption interruption_;
  std::atomic<std::uint64_t> undelivered_ = 0;
};

}  // namespace

SinkOpener bindTcpServerSink(Options& options) {
  const TcpAddress address = TcpAddress::from(options);
  const std::int64_t awaited = options.integer("connections", 1, 0, kMaxConnections);
  return [=](std::unique_ptr<Encoder> encoder, const Notify&) {
    return std::make_unique<TcpSink>(listenOn(address), address.toString(), awaited, std::move(encoder));
  };
}

SinkOpener bindTcpClientSink(Options& options) {
  const TcpAddress address = TcpAddress::from(options);
  const Duration timeout = connectTimeoutOption(options);
  return [=](std::unique_ptr<Encoder> encoder, const Notify&) {
    return std::make_unique<TcpSink>(connectTo(address, timeout), address.toString(), std::nullopt, std::move(encoder));
  };
}

}  // namespace nostos
