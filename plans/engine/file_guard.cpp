#include "plans/engine/file_guard.h"

#include <fmt/format.h>
#include <sys/stat.h>

#include <algorithm>
#include <filesystem>

namespace nostos {
namespace {

namespace fs = std::filesystem;

/// Where writing to a path would land: also through a link whose target does not exist yet.
fs::path landingPlace(const std::string& path) {
  constexpr int kMostLinks = 40;
  std::error_code ignored;
  fs::path place = fs::weakly_canonical(fs::absolute(path, ignored), ignored);
  for (int links = 0; links < kMostLinks && fs::is_symlink(place, ignored); ++links)
    place = fs::weakly_canonical(place.parent_path() / fs::read_symlink(place, ignored), ignored);
  return place;
}

struct LocatedUse {
  explicit LocatedUse(const FileUse& given)
      : use(&given), place(landingPlace(given.path)), exists(stat(given.path.c_str(), &status) == 0) {}

  bool writes() const { return use->kind == FileUse::Kind::Written && (!exists || S_ISREG(status.st_mode)); }
  bool covers(const LocatedUse& other) const {
    if (exists && other.exists && status.st_dev == other.status.st_dev && status.st_ino == other.status.st_ino)
      return true;
    if (place.empty()) return false;
    return use->kind == FileUse::Kind::Stored ? std::ranges::mismatch(place, other.place).in1 == place.end()
                                              : place == other.place;
  }

  const FileUse* use;
  fs::path place;
  struct stat status{};
  bool exists;
};

std::vector<LocatedUse> located(const std::vector<FileUse>& uses) { return {uses.begin(), uses.end()}; }

void checkSpares(const LocatedUse& writer, const LocatedUse& other, const Place& place) {
  if (&writer == &other || !writer.writes() || !other.covers(writer)) return;
  const FileUse& victim = *other.use;
  throw PlanError(place, victim.kind == FileUse::Kind::Written
                             ? fmt::format("{} would overwrite {}: {} is writing it", writer.use->title, victim.path,
                                           victim.title == writer.use->title ? "another sink" : victim.title)
                             : fmt::format("{} would overwrite {} {}", writer.use->title, victim.title, victim.path));
}

}  // namespace

std::vector<FileUse> filesOf(const Roots& roots) {
  std::vector<FileUse> files;
  for (const PlanNodePtr& node : nodesInOrder(roots)) files.insert(files.end(), node->files.begin(), node->files.end());
  return files;
}

void checkFiles(const std::vector<FileUse>& added, const std::vector<FileUse>& running,
                const std::vector<FileUse>& pending) {
  const std::vector<LocatedUse> own = located(added);
  const std::vector<LocatedUse> begun = located(running);
  const std::vector<LocatedUse> waiting = located(pending);
  for (auto use = own.rbegin(); use != own.rend(); ++use) {
    for (const auto* others : {&own, &begun, &waiting}) {
      for (const LocatedUse& other : *others) checkSpares(*use, other, use->use->place);
    }
    for (const LocatedUse& writer : waiting) checkSpares(writer, *use, use->use->place);
  }
}

}  // namespace nostos
