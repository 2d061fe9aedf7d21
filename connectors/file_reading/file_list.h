// The files that a folder or a pattern stands for.
#pragma once

#include <functional>
#include <string>
#include <vector>

namespace nostos {

class FileList {
 public:
  /// Whether it is a folder, or has a wildcard and is no file's own name.
  static bool isMany(const std::string& path);

  /// `mayRead` may be unset.
  FileList(const std::string& path, std::function<bool(const std::string&)> mayRead);

  const std::string& pattern() const { return pattern_; }
  /// The regular files as of the last `refresh`, by name. A wildcard does not match a leading dot.
  const std::vector<std::string>& names() const { return names_; }
  void refresh();
  /// Whether a file at this absolute path, which has no links, would be among them.
  bool matches(const std::string& path) const;

 private:
  std::string pattern_;
  std::function<bool(const std::string&)> mayRead_;
  std::vector<std::string> names_;
};

}  // namespace nostos
