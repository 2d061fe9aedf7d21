#include "bench/process.h"

#include <absl/strings/str_replace.h>
#include <arpa/inet.h>
#include <fcntl.h>
#include <netinet/tcp.h>
#include <sys/sendfile.h>
#include <unistd.h>

#include <cstdlib>
#include <filesystem>
#include <system_error>
#include <thread>
#include <utility>

namespace nostos::bench {
namespace {

long checked(long result) {
  if (result < 0) throw std::system_error(errno, std::generic_category());
  return result;
}

sockaddr_in loopback(int port) { return {AF_INET, htons(port), {htonl(INADDR_LOOPBACK)}}; }

}  // namespace

std::string shellWord(const std::string& text) { return "'" + absl::StrReplaceAll(text, {{"'", "'\\''"}}) + "'"; }

std::string dataPath(const std::string& name) {
  std::filesystem::create_directories(NOSTOS_BINARY_DIR "/bench/data");
  return NOSTOS_BINARY_DIR "/bench/data/" + name;
}

std::string nostosCommand() { return shellWord(NOSTOS_BINARY_DIR "/nostos"); }

std::string runQueries(std::initializer_list<int> queries) {
  std::string command = nostosCommand() + " run";
  for (const int query : queries)
    command += " " + shellWord(NOSTOS_SOURCE_DIR "/plans/examples/debs2012/query" + std::to_string(query) + ".pql");
  return command + " --output-dir " + shellWord(dataPath("results")) + " 2>" + shellWord(dataPath("log")) + " ";
}

void shell(const std::string& command) {
  if (std::system(command.c_str()) != 0) throw std::runtime_error("failed: " + command);
}

Socket::Socket(int descriptor) : descriptor_(static_cast<int>(checked(descriptor))), buffer_(1U << 16U, '\0') {
  const int on = 1;
  setsockopt(descriptor_, IPPROTO_TCP, TCP_NODELAY, &on, sizeof on);
}

Socket::Socket(Socket&& other) noexcept
    : descriptor_(std::exchange(other.descriptor_, -1)), buffer_(std::move(other.buffer_)) {}

Socket::~Socket() {
  if (descriptor_ >= 0) close(descriptor_);
}

Socket Socket::listen() {
  Socket server(socket(AF_INET, SOCK_STREAM | SOCK_CLOEXEC, 0));
  const sockaddr_in address = loopback(0);
  checked(bind(server.descriptor_, reinterpret_cast<const sockaddr*>(&address), sizeof address));
  checked(::listen(server.descriptor_, 1));
  return server;
}

Socket Socket::connect(int port) {
  constexpr int kTries = 10'000;
  const sockaddr_in address = loopback(port);
  for (int i = 0; i < kTries; ++i, std::this_thread::sleep_for(std::chrono::milliseconds(1))) {
    Socket client(socket(AF_INET, SOCK_STREAM | SOCK_CLOEXEC, 0));
    if (::connect(client.descriptor_, reinterpret_cast<const sockaddr*>(&address), sizeof address) == 0) return client;
  }
  throw std::runtime_error("nothing listens on port " + std::to_string(port));
}

Socket Socket::accept() const { return Socket(accept4(descriptor_, nullptr, nullptr, SOCK_CLOEXEC)); }

int Socket::port() const {
  sockaddr_in address{};
  socklen_t size = sizeof address;
  checked(getsockname(descriptor_, reinterpret_cast<sockaddr*>(&address), &size));
  return ntohs(address.sin_port);
}

void Socket::send(std::string_view bytes) const {
  while (!bytes.empty()) bytes.remove_prefix(checked(::send(descriptor_, bytes.data(), bytes.size(), MSG_NOSIGNAL)));
}

void Socket::sendFile(const std::string& path) const {
  const int file = static_cast<int>(checked(open(path.c_str(), O_RDONLY | O_CLOEXEC)));
  while (checked(sendfile(descriptor_, file, nullptr, std::size_t{1} << 30U)) > 0) {
  }
  close(file);
}

std::string_view Socket::receive(bool wait) {
  const ssize_t size = recv(descriptor_, buffer_.data(), buffer_.size(), wait ? 0 : MSG_DONTWAIT);
  return {buffer_.data(), size < 0 && errno == EAGAIN ? 0 : static_cast<std::size_t>(checked(size))};
}

}  // namespace nostos::bench
