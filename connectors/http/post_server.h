// A server that takes the bodies of POST requests, on a thread of its own.
#pragma once

#include <functional>
#include <memory>
#include <string>

#include "nostos/tcp.h"

struct MHD_Daemon;

namespace nostos {

struct Post {
  std::string_view path;
  /// InfluxDB's parameter of that name. Empty if it is absent.
  std::string_view precision;
  /// Unpacked.
  std::string_view body;
};

struct PostAnswer {
  unsigned status;
  std::string text{};
};

class PostServer {
 public:
  /// It listens from now on, and answers from `start` on. The token may be empty. Throws IoError.
  PostServer(const TcpAddress& address, std::string token) : listener_(listenOn(address)), token_(std::move(token)) {}
  ~PostServer() { stop(); }

  void start(std::function<PostAnswer(const Post&)> take);
  /// When it returns, `take` runs no more.
  void stop();

 private:
  class Request;

  Descriptor listener_;
  std::string token_;
  std::function<PostAnswer(const Post&)> take_;
  MHD_Daemon* daemon_ = nullptr;
};

}  // namespace nostos
