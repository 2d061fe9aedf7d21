#include "tests/text/workspace.h"

#include <fmt/format.h>
#include <sys/wait.h>

#include <cstdlib>
#include <fstream>
#include <sstream>

namespace nostos::text {

Workspace::Workspace() {
  std::string name = std::filesystem::temp_directory_path() / "nostos-text-XXXXXX";
  if (mkdtemp(name.data()) == nullptr) throw std::runtime_error("cannot make " + name);
  folder_ = name;
}

void Workspace::write(const std::string& name, const std::string& contents) const {
  std::filesystem::create_directories((folder_ / name).parent_path());
  std::ofstream(folder_ / name) << contents;
}

Outcome Workspace::run(const std::string& command) const {
  const std::string programs = std::filesystem::path(NOSTOS_COMMAND).parent_path();
  const int status = std::system(fmt::format("cd '{}' && PATH='{}':\"$PATH\" && ({}) </dev/null >stdout 2>stderr",
                                             folder_.string(), programs, command)
                                     .c_str());
  return {WIFEXITED(status) ? WEXITSTATUS(status) : -1, contentsOf(folder_ / "stdout"), contentsOf(folder_ / "stderr")};
}

std::string contentsOf(const std::filesystem::path& path) {
  return (std::ostringstream() << std::ifstream(path).rdbuf()).str();
}

}  // namespace nostos::text
