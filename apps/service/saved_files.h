// Scripts or layouts, kept as files in the data directory.
#pragma once

#include "apps/service/sandbox.h"

namespace nostos {

struct SavedFiles {
  const Sandbox& sandbox;
  /// What a name must end in, if anything, and what its file's name has after that.
  std::vector<std::string> endings;
  std::string suffix;

  /// Sorted. None without a data directory.
  std::vector<std::string> names() const;
  /// These throw a Refusal.
  std::string read(const std::string& name) const;
  void write(const std::string& name, const std::string& text) const;
  void remove(const std::string& name) const;

 private:
  bool isName(const std::string& name) const;
  std::filesystem::path locate(const std::string& name, Sandbox::Use use) const;
  std::filesystem::path locateExisting(const std::string& name, Sandbox::Use use) const;
};

}  // namespace nostos
