// Runs the nostos command as a user would, and talks to it over loopback.
#pragma once

#include <string>
#include <string_view>

namespace nostos::bench {

/// In single quotes for the shell.
std::string shellWord(const std::string& text);
/// The path of a file among the benchmark's data.
std::string dataPath(const std::string& name);
std::string nostosCommand();
/// `nostos run` on these shipped DEBS 2012 queries, with results in the data folder. More flags may follow.
std::string runQueries(std::initializer_list<int> queries);
/// Throws if it fails.
void shell(const std::string& command);

/// With Nagle's delay off. Each throws if it fails.
class Socket {
 public:
  /// On a free port.
  static Socket listen();
  /// Tries until something listens there.
  static Socket connect(int port);
  Socket accept() const;

  Socket(Socket&& other) noexcept;
  ~Socket();

  int port() const;
  void send(std::string_view bytes) const;
  /// Without copying, so that the sender takes little of the cores.
  void sendFile(const std::string& path) const;
  /// Empty at the end, or without `wait` if nothing has come.
  std::string_view receive(bool wait);

 private:
  explicit Socket(int descriptor);

  int descriptor_;
  std::string buffer_;
};

}  // namespace nostos::bench
