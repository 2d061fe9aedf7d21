// Scripts or layouts, kept as files in the data directory.
#pragma once

#include <mutex>

#include "apps/service/http.h"
#include "apps/service/sandbox.h"

namespace nostos {

struct SavedFiles {
  const Sandbox& sandbox;
  /// What a name must end in, if anything, and what its file's name has after that.
  std::vector<std::string> endings;
  std::string suffix;
  mutable std::mutex changing{};

  /// Sorted. None without a data directory.
  std::vector<std::string> names() const;
  /// These throw a Refusal.
  std::string read(const std::string& name) const;
  /// These two heed the request's If-Match and If-None-Match.
  void write(const std::string& name, const std::string& text, const Request& request) const;
  void remove(const std::string& name, const Request& request) const;

 private:
  bool isName(const std::string& name) const;
  void checkVersion(const std::string& name, const Request& request) const;
  std::filesystem::path locate(const std::string& name, Sandbox::Use use) const;
  std::filesystem::path locateExisting(const std::string& name, Sandbox::Use use) const;
};

/// The ETag of a file with this text.
std::string versionOf(const std::string& text);

/// The files that a plan could read, as paths within the data directory: sorted, and at most 1,000.
std::vector<std::string> dataFilesIn(const Sandbox& sandbox);

}  // namespace nostos
