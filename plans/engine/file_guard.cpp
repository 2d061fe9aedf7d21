#include "plans/engine/file_guard.h"

#include <fmt/format.h>
#include <sys/stat.h>

#include <fnmatch.h>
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
      : use(&given),
        place(landingPlace(given.path)),
        exists(stat(given.path.c_str(), &status) == 0 || stat(place.c_str(), &status) == 0) {}

  bool writes() const { return use->kind == FileUse::Kind::Written && (!exists || S_ISREG(status.st_mode)); }
  bool covers(const LocatedUse& other) const {
    if (exists && other.exists && status.st_dev == other.status.st_dev && status.st_ino == other.status.st_ino)
      return true;
    if (use->matches) return use->matches(other.place);
    if (place.empty()) return false;
    if (use->kind != FileUse::Kind::Stored) return place == other.place;
    const fs::path folder = place.parent_path();
    const auto [own, others] = std::ranges::mismatch(folder, other.place);
    return own == folder.end() && others != other.place.end() &&
           fnmatch(place.filename().c_str(), others->c_str(), 0) == 0;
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
  if (writer.use->isShared && victim.isShared) return;
  throw PlanError(place, victim.kind == FileUse::Kind::Written
                             ? fmt::format("{} would overwrite {}: {} is writing it", writer.use->title, victim.path,
                                           victim.title == writer.use->title ? "another sink" : victim.title)
                             : fmt::format("{} would overwrite {} {}", writer.use->title, victim.title,
                                           victim.kind == FileUse::Kind::Stored ? writer.use->path : victim.path));
}

}  // namespace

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
