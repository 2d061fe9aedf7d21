#include "nostos/tcp.h"

#include <fcntl.h>
#include <fmt/format.h>

#include <asio/connect.hpp>
#include <asio/io_context.hpp>
#include <asio/ip/tcp.hpp>
#include <thread>

#include "nostos/clock.h"
#include "nostos/options.h"

namespace nostos {
namespace {

using asio::ip::tcp;

template <class Socket>
Descriptor released(Socket& socket) {
  socket.set_option(tcp::no_delay(true));
  socket.set_option(tcp::socket::keep_alive(true));
  socket.native_non_blocking(true);
  fcntl(socket.native_handle(), F_SETFD, FD_CLOEXEC);
  return Descriptor(socket.release());
}

}  // namespace

TcpAddress TcpAddress::from(Options& options) {
  options.get("port");
  if (options.text("host", "unset").empty()) options.get("host").fail("'host' must not be empty");
  return {options.text("host", "127.0.0.1"), static_cast<std::uint16_t>(options.integer("port", 0, 1, UINT16_MAX))};
}

std::string TcpAddress::toString() const { return fmt::format("{}:{}", host, port); }

ParameterSpec connectTimeoutParameter() {
  return ParameterSpec::of(ParameterSpec::Role::TimeSpan, "connectTimeout",
                           "How long a client tries to reach its server or broker at the start.");
}

Duration connectTimeoutOption(Options& options) { return options.delay("connectTimeout", 5 * kSecond); }

ParameterSpec waitForBrokerParameter() {
  return {"waitForBroker", "Boolean",
          "MQTT and Kafka: the run begins without the broker, and waits for it for as long as it takes."};
}

Descriptor connectOnce(const TcpAddress& address, Duration timeout) try {
  asio::io_context context;
  tcp::socket socket(context);
  std::error_code outcome = asio::error::timed_out;
  asio::async_connect(socket, tcp::resolver(context).resolve(address.host, std::to_string(address.port)),
                      [&](std::error_code error, const tcp::endpoint&) { outcome = error; });
  context.run_for(std::chrono::nanoseconds(timeout));
  // Trying a free local port often enough can connect a socket to itself.
  if (!outcome && socket.local_endpoint() == socket.remote_endpoint()) outcome = asio::error::connection_refused;
  if (outcome) throw std::system_error(outcome);
  return released(socket);
} catch (const std::system_error& error) {
  throw IoError(fmt::format("cannot connect to {}: {}", address.toString(), error.code().message()));
}

Descriptor connectTo(const TcpAddress& address, Duration timeout) {
  constexpr Duration kPause = 20 * kMillisecond;
  for (const Time deadline = steadyNow() + timeout;; std::this_thread::sleep_for(std::chrono::nanoseconds(kPause))) {
    try {
      return connectOnce(address, deadline + kPause - steadyNow());
    } catch (const IoError&) {
      if (steadyNow() + kPause >= deadline) throw;
    }
  }
}

Descriptor listenOn(const TcpAddress& address) try {
  asio::io_context context;
  const auto found = tcp::resolver(context).resolve(address.host, std::to_string(address.port));
  // Of a name's addresses clients most often try the IPv4 one.
  const auto first =
      std::find_if(found.begin(), found.end(), [](const auto& one) { return one.endpoint().address().is_v4(); });
  tcp::acceptor acceptor(context, first != found.end() ? first->endpoint() : found.begin()->endpoint());
  return released(acceptor);
} catch (const std::system_error& error) {
  throw IoError(fmt::format("cannot listen on {}: {}", address.toString(), error.code().message()));
}

Descriptor acceptFrom(const Descriptor& listener) {
  // The connection inherits the listener's options.
  Descriptor connection(accept4(listener.number(), nullptr, nullptr, SOCK_NONBLOCK | SOCK_CLOEXEC));
  if (!connection && (errno == EMFILE || errno == ENFILE || errno == ENOMEM)) failWithErrno("accept", "a connection");
  return connection;
}

}  // namespace nostos
