// A temporary folder in which shell commands run, with the built `nostos` first on the path.
#pragma once

#include <filesystem>
#include <string>

namespace nostos::text {

struct Outcome {
  int status = 0;
  std::string output;
  std::string messages;
};

class Workspace {
 public:
  Workspace();
  Workspace(const Workspace&) = delete;
  ~Workspace() { std::filesystem::remove_all(folder_); }

  void write(const std::string& name, const std::string& contents) const;
  Outcome run(const std::string& command) const;

 private:
  std::filesystem::path folder_;
};

std::string contentsOf(const std::filesystem::path& path);

}  // namespace nostos::text
