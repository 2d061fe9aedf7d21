#include "apps/service/http_server.h"

#include <absl/strings/numbers.h>
#include <fcntl.h>
#include <fmt/format.h>
#include <microhttpd.h>
#include <netinet/in.h>

#include <array>

#include "nostos/error.h"
#include "nostos/tcp.h"
#include "nostos/text.h"

namespace nostos {
namespace {

constexpr std::size_t kLongestBody = std::size_t{1} << 20U;
constexpr std::size_t kConnectionBytes = std::size_t{64} << 10U;
constexpr unsigned kMostConnections = 256;
constexpr unsigned kIdleSeconds = 60;

constexpr std::array<std::pair<const char*, const char*>, 5> kCommonHeaders{{
    {"Cache-Control", "no-store"},
    {"X-Content-Type-Options", "nosniff"},
    {"Referrer-Policy", "no-referrer"},
    {"Cross-Origin-Resource-Policy", "same-origin"},
    // The editor brings its own style elements.
    {"Content-Security-Policy",
     "default-src 'none'; script-src 'self'; style-src 'self' 'unsafe-inline'; connect-src 'self'; img-src data:; "
     "base-uri 'none'; form-action 'none'; frame-ancestors 'none'"},
}};

MHD_Result noteValue(void* context, MHD_ValueKind kind, const char* key, const char* value) {
  Request& request = *static_cast<Request*>(context);
  const std::string text = value != nullptr ? value : "";
  if (kind == MHD_HEADER_KIND) {
    request.headers.emplace(lowerCase(key), text);
  } else {
    request.parameters.emplace(key, text);
  }
  return MHD_YES;
}

void checkLength(const Request& request) {
  if (request.headers.contains("transfer-encoding"))
    throw Refusal(Status::LengthRequired, "send the body with a Content-Length");
  std::size_t length = 0;
  if (absl::SimpleAtoi(request.header("content-length"), &length) && length > kLongestBody)
    throw Refusal(Status::TooLarge, fmt::format("a request may have at most {} MiB", kLongestBody >> 20U));
}

struct Streaming {
  BodyStream next;
  std::string piece{};
  std::size_t sent = 0;

  static ssize_t read(void* context, std::uint64_t /*position*/, char* into, std::size_t room) try {
    Streaming& self = *static_cast<Streaming*>(context);
    if (self.sent == self.piece.size()) {
      std::optional<std::string> piece = self.next();
      if (!piece) return MHD_CONTENT_READER_END_OF_STREAM;
      self.piece = std::move(*piece);
      self.sent = 0;
    }
    const std::size_t count = self.piece.copy(into, room, self.sent);
    self.sent += count;
    return static_cast<ssize_t>(count);
  } catch (...) {
    return MHD_CONTENT_READER_END_WITH_ERROR;
  }
  static void release(void* context) { delete static_cast<Streaming*>(context); }
};

MHD_Result send(MHD_Connection* connection, Response response) {
  const std::unique_ptr<MHD_Response, void (*)(MHD_Response*)> reply(
      response.stream
          ? MHD_create_response_from_callback(MHD_SIZE_UNKNOWN, kConnectionBytes / 4, Streaming::read,
                                              new Streaming{std::move(response.stream)}, Streaming::release)
          : MHD_create_response_from_buffer(response.body.size(), response.body.data(), MHD_RESPMEM_MUST_COPY),
      MHD_destroy_response);
  if (!reply) return MHD_NO;
  MHD_add_response_header(reply.get(), "Content-Type", response.type.c_str());
  for (const auto& [name, value] : kCommonHeaders) MHD_add_response_header(reply.get(), name, value);
  if (!response.version.empty()) MHD_add_response_header(reply.get(), "ETag", response.version.c_str());
  if (response.status == Status::Unauthorized) MHD_add_response_header(reply.get(), "WWW-Authenticate", "Bearer");
  return MHD_queue_response(connection, static_cast<unsigned>(response.status), reply.get());
}

/// Called with the head of a request, then with each part of its body, and once more at its end.
MHD_Result advance(void* context, MHD_Connection* connection, const char* path, const char* method,
                   const char* /*version*/, const char* part, std::size_t* partSize, void** state) {
  HttpHandler& handler = *static_cast<HttpHandler*>(context);
  try {
    auto* request = static_cast<Request*>(*state);
    if (request == nullptr) {
      *state = request = new Request{.method = method, .path = path};
      for (const MHD_ValueKind kind : {MHD_HEADER_KIND, MHD_GET_ARGUMENT_KIND})
        MHD_get_connection_values(connection, kind, noteValue, request);
      handler.screen(*request);
      checkLength(*request);
      return MHD_YES;
    }
    if (*partSize == 0) return send(connection, handler.answer(*request));
    request->body.append(part, std::exchange(*partSize, 0));
    return request->body.size() <= kLongestBody ? MHD_YES : MHD_NO;
  } catch (...) {
    return send(connection, handler.explain(std::current_exception()));
  }
}

void forget(void* /*context*/, MHD_Connection* /*connection*/, void** state, MHD_RequestTerminationCode /*why*/) {
  delete static_cast<Request*>(std::exchange(*state, nullptr));
}

}  // namespace

Listener::Listener(const std::string& host, std::uint16_t wantedPort) : socket(listenOn({host, wantedPort})) {
  sockaddr_storage address{};
  socklen_t size = sizeof(address);
  if (getsockname(socket.number(), reinterpret_cast<sockaddr*>(&address), &size) != 0) failWithErrno("listen on", host);
  const auto& four = reinterpret_cast<const sockaddr_in&>(address);
  const auto& six = reinterpret_cast<const sockaddr_in6&>(address);
  const bool isFour = address.ss_family == AF_INET;
  port = ntohs(isFour ? four.sin_port : six.sin6_port);
  isLoopback =
      isFour ? ntohl(four.sin_addr.s_addr) >> IN_CLASSA_NSHIFT == IN_LOOPBACKNET : IN6_IS_ADDR_LOOPBACK(&six.sin6_addr);
}

HttpServer serveHttp(const Listener& listener, HttpHandler& handler) {
  constexpr unsigned kMode = MHD_USE_THREAD_PER_CONNECTION | MHD_USE_POLL_INTERNAL_THREAD | MHD_USE_ITC;
  HttpServer server(MHD_start_daemon(kMode, 0, nullptr, nullptr, advance, &handler,                                  //
                                     MHD_OPTION_LISTEN_SOCKET, fcntl(listener.socket.number(), F_DUPFD_CLOEXEC, 0),  //
                                     MHD_OPTION_NOTIFY_COMPLETED, forget, nullptr,                                   //
                                     MHD_OPTION_CONNECTION_MEMORY_LIMIT, kConnectionBytes,                           //
                                     MHD_OPTION_CONNECTION_LIMIT, kMostConnections,                                  //
                                     MHD_OPTION_CONNECTION_TIMEOUT, kIdleSeconds, MHD_OPTION_END),
                    MHD_stop_daemon);
  if (!server) throw IoError("cannot start the HTTP server");
  return server;
}

}  // namespace nostos
