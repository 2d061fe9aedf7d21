// A TCP client with `reconnect`, which outlives its connections.
#include <fmt/format.h>
#include <poll.h>
#include <sys/socket.h>

#include <array>
#include <cstring>

#include "connectors/kit/threaded_sink.h"
#include "connectors/tcp/tcp_transports.h"
#include "nostos/error.h"
#include "nostos/options.h"
#include "nostos/tcp.h"

namespace nostos {
namespace {

/// An attempt cannot be interrupted, so it is short.
constexpr Duration kAttempt = 2 * kSecond;
constexpr Duration kPauseBetweenAttempts = 250 * kMillisecond;

class LastingReader final : public Reader {
 public:
  LastingReader(TcpAddress address, Notify notify) : address_(std::move(address)), notify_(std::move(notify)) {}

  void read(Intake& intake) override {
    do {
      if (const Descriptor socket = connect(); socket && !readToEnd(socket, intake)) return;
    } while (intake.wait(kPauseBetweenAttempts));
  }

 private:
  Descriptor connect() try {
    Descriptor socket = connectOnce(address_, kAttempt);
    if (std::exchange(isDown_, false)) notify_("regained", "connected to " + address_.toString());
    return socket;
  } catch (const IoError& error) {
    if (!std::exchange(isDown_, true)) notify_("lost", fmt::format("{}; it goes on trying", error.what()));
    return Descriptor();
  }

  /// False once the run has stopped.
  bool readToEnd(const Descriptor& socket, Intake& intake) {
    const auto bytes = intake.openStream(fmt::format("{} (connection {})", address_.toString(), ++connections_));
    for (pollfd watched{socket.number(), POLLIN, 0}; intake.wait(kInfinity, {&watched, 1});) {
      const std::span<char> space = bytes->space();
      const ssize_t count = recv(socket.number(), space.data(), space.size(), 0);
      if (count > 0 ? bytes->commit(count) : count < 0 && (errno == EAGAIN || errno == EINTR)) continue;
      // A server that was killed closes its connections like any other.
      bytes->breakOff("the connection ended within this record");
      if (count <= 0) notify_("lost", "lost the connection to " + address_.toString());
      isDown_ = true;
      return true;
    }
    return false;
  }

  TcpAddress address_;
  Notify notify_;
  bool isDown_ = false;
  std::uint64_t connections_ = 0;
};

/// Gives each row as the part of a stream that it is.
struct RecordEncoder final : Encoder {
  explicit RecordEncoder(std::unique_ptr<Encoder> encoder) : inner(std::move(encoder)) {}
  void appendMessage(const Batch& batch, std::size_t row, std::string& out) override {
    inner->appendRecord(batch, row, out);
  }
  std::unique_ptr<Encoder> inner;
};

class LastingSink final : public ThreadedSink {
 public:
  LastingSink(TcpAddress address, std::string header, std::unique_ptr<Encoder> encoder, DeliveryOptions delivery,
              const Notify& notify)
      : ThreadedSink(std::make_unique<RecordEncoder>(std::move(encoder)), delivery, notify),
        address_(std::move(address)),
        header_(std::move(header)) {
    start([this] {
      for (Messages messages; receive(messages);) {
        if (socket_ && hasClosed()) socket_ = Descriptor();
        for (const Message* message : messages) deliver(*message);
      }
    });
  }

  ~LastingSink() override {
    stop();
    // Closing with unread input would reset the connection and lose what is still on its way.
    if (socket_) hasClosed();
  }

 private:
  /// The first write to a closed connection would seem to succeed.
  bool hasClosed() const {
    std::array<char, 4096> unread;
    ssize_t count = 1;
    for (int i = 0; i < 1024 && count > 0; ++i) count = recv(socket_.number(), unread.data(), unread.size(), 0);
    return count == 0 || (count < 0 && errno != EAGAIN);
  }

  void deliver(const Message& message) {
    while (!stopping().triggered()) {
      try {
        const bool isNew = !socket_;
        if (isNew) socket_ = connectOnce(address_, kAttempt);
        if ((!isNew || transmit(header_)) && transmit(message.payload)) return delivered(message);
      } catch (const IoError& error) {
        socket_ = Descriptor();
        noteProblem(error.what());
        stopping().sleep(kPauseBetweenAttempts);
      }
    }
  }

  /// False once it has to stop.
  bool transmit(std::string_view bytes) const {
    while (!bytes.empty()) {
      const ssize_t count = ::send(socket_.number(), bytes.data(), bytes.size(), MSG_NOSIGNAL);
      if (count < 0 && errno != EAGAIN && errno != EINTR) failWithErrno("write to", address_.toString());
      if (count < 0 && stopping().waitFor(socket_.number(), POLLOUT) != Interruption::Outcome::Ready) return false;
      if (count > 0) bytes.remove_prefix(count);
    }
    return true;
  }

  TcpAddress address_;
  std::string header_;
  Descriptor socket_;
};

}  // namespace

SourceBinding bindLastingSource(Options& options) {
  const TcpAddress address = TcpAddress::from(options);
  const auto open = [=](const ReaderSettings& settings) {
    return std::make_unique<LastingReader>(address, settings.notify);
  };
  return {address.toString(), open, SourceBinding::Carries::ManyStreams};
}

SinkOpener bindLastingSink(Options& options) {
  return [address = TcpAddress::from(options), delivery = DeliveryOptions::from(options)](
             std::unique_ptr<Encoder> encoder, const Notify& notify) {
    std::string header = encoder->header();
    return std::make_unique<LastingSink>(address, std::move(header), std::move(encoder), delivery, notify);
  };
}

}  // namespace nostos
