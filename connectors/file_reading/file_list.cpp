#include "connectors/file_reading/file_list.h"

#include <absl/strings/str_replace.h>
#include <fnmatch.h>
#include <glob.h>

#include <algorithm>
#include <filesystem>

namespace nostos {
namespace {

std::string withWildcardsEscaped(const std::string& path) {
  return absl::StrReplaceAll(path, {{"\\", "\\\\"}, {"*", "\\*"}, {"?", "\\?"}, {"[", "\\["}});
}

}  // namespace

bool FileList::isMany(const std::string& path) {
  std::error_code absent;
  const std::filesystem::file_status status = std::filesystem::status(path, absent);
  return std::filesystem::exists(status) ? std::filesystem::is_directory(status)
                                         : path.find_first_of("*?[") != std::string::npos;
}

FileList::FileList(const std::string& path, std::function<bool(const std::string&)> mayRead)
    : pattern_(path), mayRead_(std::move(mayRead)) {
  if (std::error_code absent; std::filesystem::is_directory(path, absent))
    pattern_ = withWildcardsEscaped(path) + (path.ends_with('/') ? "*" : "/*");
  refresh();
}

void FileList::refresh() {
  glob_t found{};
  glob(pattern_.c_str(), GLOB_NOSORT, nullptr, &found);
  std::vector<std::string> all(found.gl_pathv, found.gl_pathv + found.gl_pathc);
  globfree(&found);
  std::erase_if(all, [&](const std::string& name) {
    std::error_code absent;
    const bool isNote = pattern_.ends_with("/*") && std::filesystem::path(name).stem() == "README";
    return isNote || !std::filesystem::is_regular_file(name, absent) || (mayRead_ && !mayRead_(name));
  });
  // By bytes, as the order must not depend on the locale.
  std::ranges::sort(all);
  names_ = std::move(all);
}

bool FileList::matches(const std::string& path) const {
  const std::size_t slash = pattern_.rfind('/', pattern_.find_first_of("*?["));
  const std::size_t fixed = slash == std::string::npos ? 0 : slash + 1;
  std::error_code ignored;
  const std::filesystem::path folder = std::filesystem::canonical(pattern_.substr(0, fixed) + ".", ignored);
  const std::filesystem::path whole = std::filesystem::path(withWildcardsEscaped(folder)) / pattern_.substr(fixed);
  return fnmatch(whole.c_str(), path.c_str(), FNM_PATHNAME | FNM_PERIOD) == 0;
}

}  // namespace nostos
