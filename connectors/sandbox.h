// What a plan from someone other than the machine's operator may touch.
#pragma once

#include <filesystem>
#include <string>
#include <vector>

#include "nostos/catalogue.h"

namespace nostos {

struct Sandbox {
  enum class Use : std::uint8_t { Read, Write };

  /// The only folder with files to use. Empty for none. This and the next two have no symbolic links in them.
  std::filesystem::path folder;
  /// Files and folders that are not to be used, or not to be written, even within it.
  std::vector<std::filesystem::path> closed;
  std::vector<std::filesystem::path> readOnly;
  /// Each is HOST:PORT, or HOST for all its ports.
  std::vector<std::string> addresses;
  std::vector<std::string> variables;

  /// The file that `path` means, starting from the folder. Throws a PlanError at `place` if it may not be used so.
  std::string locate(const std::string& path, Use use, const Place& place = {}) const;
  /// Locates the files of a call, and throws a PlanError at any setting that is not allowed. It finds files and
  /// variables by the kinds of the parameters. Addresses go by transport, so a new connector needs a case in
  /// `checkNetwork`.
  void confine(const OperatorSpec& spec, Call& call) const;
};

/// By their names alone. A folder is within itself.
bool isWithin(const std::filesystem::path& path, const std::filesystem::path& folder);

/// The setting that `confine` adds beside `proto`: the folder outside of which no import is read.
inline constexpr const char* kProtoRoot = "proto.root";

}  // namespace nostos
