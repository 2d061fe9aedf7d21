#include "apps/service/saved_files.h"

#include <absl/strings/ascii.h>
#include <fmt/format.h>

#include <algorithm>

#include "apps/service/files.h"
#include "apps/service/http.h"

namespace nostos {
namespace {

constexpr std::size_t kLongestFileName = 100;
constexpr std::size_t kMostFiles = 1'000;
constexpr std::uintmax_t kLongestFile = std::uintmax_t{1} << 20U;

}  // namespace

bool SavedFiles::isName(const std::string& name) const {
  const auto fits = [](char c) {
    return absl::ascii_isalnum(c) || std::string_view("_-. ").find(c) != std::string::npos;
  };
  return !name.empty() && name.size() <= kLongestFileName && name[0] != '.' && std::ranges::all_of(name, fits) &&
         std::ranges::any_of(endings, [&](const std::string& ending) { return name.ends_with(ending); });
}

std::filesystem::path SavedFiles::locate(const std::string& name, Sandbox::Use use) const {
  if (!isName(name)) {
    throw Refusal(Status::BadRequest,
                  fmt::format("a name is up to {} letters, digits, spaces, '_', '-' and '.'{}{}", kLongestFileName,
                              endings[0].empty() ? "" : ", and ends in ", fmt::join(endings, " or ")));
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

void SavedFiles::write(const std::string& name, const std::string& text) const {
  const std::filesystem::path path = locate(name, Sandbox::Use::Write);
  if (!std::filesystem::exists(path) && names().size() >= kMostFiles)
    throw Refusal(Status::Conflict, fmt::format("at most {} of these can be saved", kMostFiles));
  replaceFile(path, text, Readers::All);
}

void SavedFiles::remove(const std::string& name) const {
  locateExisting(name, Sandbox::Use::Write);
  // For a link, that is the link and not what it leads to.
  std::filesystem::remove(sandbox.folder / (name + suffix));
}

}  // namespace nostos
