#include "apps/service/saved_files.h"

#include <fmt/format.h>

#include <algorithm>

#include "apps/service/files.h"
#include "nostos/text.h"

namespace nostos {
namespace {

constexpr std::size_t kLongestFileName = 100;
constexpr std::size_t kMostFiles = 1'000;
constexpr std::uintmax_t kLongestFile = std::uintmax_t{1} << 20U;

}  // namespace

bool SavedFiles::isName(const std::string& name) const {
  return !name.empty() && name.size() <= kLongestFileName && name[0] != '.' &&
         excerpt(name, kLongestFileName + 1) == name && name.find_first_of("/\\") == std::string::npos &&
         std::ranges::any_of(endings, [&](const std::string& ending) { return name.ends_with(ending); });
}

std::filesystem::path SavedFiles::locate(const std::string& name, Sandbox::Use use) const {
  if (!isName(name)) {
    throw Refusal(
        Status::BadRequest,
        fmt::format("a name is up to {} bytes of printable text, with no slash and no leading '.'{}{}",
                    kLongestFileName, endings[0].empty() ? "" : ", and ends in ", fmt::join(endings, " or ")));
  }
  try {
    return sandbox.locate(name + suffix, use);
  } catch (const PlanError& error) {
    throw Refusal(Status::Forbidden, error.cause());
  }
}

std::filesystem::path SavedFiles::locateExisting(const std::string& name, Sandbox::Use use) const {
  std::filesystem::path path = locate(name, use);
  if (!std::filesystem::exists(path)) throw Refusal(Status::NotFound, fmt::format("nothing is saved as '{}'", name));
  return path;
}

std::vector<std::string> SavedFiles::names() const {
  std::vector<std::string> found;
  if (sandbox.folder.empty()) return found;
  for (const auto& entry : std::filesystem::directory_iterator(sandbox.folder)) {
    std::string name = entry.path().filename();
    std::error_code unreadable;
    if (!name.ends_with(suffix) || !entry.is_regular_file(unreadable)) continue;
    name.resize(name.size() - suffix.size());
    if (isName(name)) found.push_back(std::move(name));
  }
  std::ranges::sort(found);
  return found;
}

std::string SavedFiles::read(const std::string& name) const {
  const std::filesystem::path path = locateExisting(name, Sandbox::Use::Read);
  if (std::filesystem::file_size(path) > kLongestFile)
    throw Refusal(Status::Unprocessable, fmt::format("'{}' is longer than {} MiB", name, kLongestFile >> 20U));
  return readFile(path);
}

void SavedFiles::checkVersion(const std::string& name, const Request& request) const {
  const bool exists = std::filesystem::exists(locate(name, Sandbox::Use::Read));
  const auto isAmong = [&](const std::string& versions) {
    return exists && (versions == "*" || versions.find(versionOf(read(name))) != std::string::npos);
  };
  if (request.headers.contains("if-match") && !isAmong(request.header("if-match"))) {
    throw Refusal(Status::PreconditionFailed,
                  fmt::format("'{}' has been {} since it was loaded", name, exists ? "changed" : "deleted"));
  }
  if (request.headers.contains("if-none-match") && isAmong(request.header("if-none-match")))
    throw Refusal(Status::PreconditionFailed, fmt::format("'{}' exists already", name));
}

void SavedFiles::write(const std::string& name, const std::string& text, const Request& request) const {
  const std::filesystem::path path = locate(name, Sandbox::Use::Write);
  const std::scoped_lock lock(changing);
  checkVersion(name, request);
  if (!std::filesystem::exists(path) && names().size() >= kMostFiles)
    throw Refusal(Status::Conflict, fmt::format("at most {} of these can be saved", kMostFiles));
  replaceFile(path, text, Readers::All);
}

void SavedFiles::remove(const std::string& name, const Request& request) const {
  const std::scoped_lock lock(changing);
  locateExisting(name, Sandbox::Use::Write);
  checkVersion(name, request);
  // For a link, that is the link and not what it leads to.
  std::filesystem::remove(sandbox.folder / (name + suffix));
}

std::string versionOf(const std::string& text) {
  return fmt::format(R"("{:x}-{:x}")", text.size(), std::hash<std::string>()(text));
}

std::vector<std::string> dataFilesIn(const Sandbox& sandbox) {
  namespace fs = std::filesystem;
  constexpr std::size_t kMostLookedAt = 20'000;
  std::vector<std::string> found;
  if (sandbox.folder.empty()) return found;
  fs::recursive_directory_iterator entry(sandbox.folder, fs::directory_options::skip_permission_denied);
  for (std::size_t seen = 0; entry != end(entry) && seen < kMostLookedAt && found.size() < kMostFiles;
       ++entry, ++seen) {
    const std::string path = entry->path().lexically_relative(sandbox.folder);
    if (entry->path().filename().string().starts_with('.')) {
      entry.disable_recursion_pending();
    } else if (!path.ends_with(".pql") && !path.ends_with(".sql") && !path.ends_with(".layout.json") &&
               sandbox.mayRead(path)) {
      found.push_back(path);
    }
  }
  std::ranges::sort(found);
  return found;
}

}  // namespace nostos
