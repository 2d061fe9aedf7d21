// An HTTP server with a thread for each connection, and limits on their number and on the size of a request.
#pragma once

#include <memory>

#include "apps/service/http.h"
#include "nostos/files.h"

struct MHD_Daemon;

namespace nostos {

/// Called on many threads at once.
class HttpHandler {
 public:
  /// Sees a request before its body is read, and may throw.
  virtual void screen(const Request& request) const = 0;
  virtual Response answer(const Request& request) = 0;
  /// The answer to what the other two threw.
  virtual Response explain(const std::exception_ptr& error) const = 0;

 protected:
  ~HttpHandler() = default;
};

struct Listener {
  /// Port zero takes a free one.
  Listener(const std::string& host, std::uint16_t wantedPort);

  Descriptor socket;
  std::uint16_t port = 0;
  bool isLoopback = false;
};

/// Serves until it is destroyed, which waits for the handler and for every BodyStream to return.
using HttpServer = std::unique_ptr<MHD_Daemon, void (*)(MHD_Daemon*)>;
HttpServer serveHttp(const Listener& listener, HttpHandler& handler);

}  // namespace nostos
