// What a plan from someone other than the machine's operator may touch.
#pragma once

#include <filesystem>
#include <string>
#include <vector>

#include "nostos/catalogue.h"

namespace nostos {

struct Sandbox {
  enum class Use : std::uint8_t { Read, ReadFileOrFolder, Write };

  /// The only folder with files to use. Empty for none. This and the next two have no symbolic links in them.
  std::filesystem::path folder;
  /// Files and folders that are not to be used, or not to be written, even within it.
  std::vector<std::filesystem::path> closed;
  std::vector<std::filesystem::path> readOnly;
  /// Each is HOST:PORT, or HOST for all its ports.
  std::vector<std::string> addresses;
  std::vector<std::string> variables;

  /// Adds to `readOnly`, while other threads may be using it.
  void protect(const std::string& path);
  /// The file that `path` means, starting from the folder. Throws a PlanError at `place` if it may not be used so.
  std::string locate(const std::string& path, Use use, const Place& place = {}) const;
  bool mayRead(const std::string& path) const;
  /// A catalogue's policy: locates the files of a call, and throws a PlanError at any setting that is not allowed. It
  /// goes by the roles of the parameters.
  void confine(const OperatorSpec& spec, Call& call) const;
};

/// By their names alone. A folder is within itself.
bool isWithin(const std::filesystem::path& path, const std::filesystem::path& folder);

}  // namespace nostos
