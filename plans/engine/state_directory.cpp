#include "plans/engine/state_directory.h"

#include <absl/strings/numbers.h>
#include <fcntl.h>
#include <fmt/format.h>
#include <sys/file.h>
#include <unistd.h>

#include <cerrno>

#include "nostos/error.h"

namespace nostos {
namespace {

constexpr std::string_view kPrefix = "checkpoint-";
constexpr std::string_view kSourcePrefix = "source-";

}  // namespace

std::vector<FileUse> StateDirectory::filesIn(const std::filesystem::path& path) {
  std::vector<FileUse> kept;
  for (const std::string_view prefix : {kPrefix, kSourcePrefix})
    kept.push_back({FileUse::Kind::Stored, path / fmt::format("{}*", prefix), "the state file"});
  return kept;
}

std::filesystem::path StateDirectory::sourceFolder(const std::string& name) const {
  return path_ / fmt::format("{}{}", kSourcePrefix, std::filesystem::path(name).filename().string());
}

StateDirectory::StateDirectory(std::filesystem::path path) : path_(std::move(path)) {
  std::error_code error;
  std::filesystem::create_directories(path_, error);
  if (error) throw IoError(fmt::format("cannot make the state directory {}: {}", path_.string(), error.message()));
  directory_ = Descriptor(::open(path_.c_str(), O_RDONLY | O_DIRECTORY | O_CLOEXEC));
  if (!directory_) failWithErrno("open", path_.string());
  if (flock(directory_.number(), LOCK_EX | LOCK_NB) != 0) {
    if (errno != EWOULDBLOCK) failWithErrno("lock", path_.string());
    throw IoError(fmt::format("the state directory {} is in use by another process or engine", path_.string()));
  }
  for (const auto& entry : std::filesystem::directory_iterator(path_, error)) {
    if (entry.path().filename().string().starts_with(FileReplacement::kUnfinished)) unlink(entry.path().c_str());
  }
}

std::map<std::uint64_t, std::filesystem::path> StateDirectory::files() const {
  std::map<std::uint64_t, std::filesystem::path> found;
  std::error_code error;
  for (const auto& entry : std::filesystem::directory_iterator(path_, error)) {
    const std::string name = entry.path().filename();
    std::uint64_t number = 0;
    if (name.starts_with(kPrefix) && absl::SimpleAtoi(name.substr(kPrefix.size()), &number))
      found[number] = entry.path();
  }
  if (error) throw IoError(fmt::format("cannot read {}: {}", path_.string(), error.message()));
  return found;
}

std::optional<Checkpoint> StateDirectory::load(const std::function<void(const std::string&)>& warn) {
  const auto all = files();
  for (auto file = all.rbegin(); file != all.rend(); ++file) {
    try {
      Checkpoint checkpoint = readCheckpoint(file->second);
      lastGood_ = file->first;
      return checkpoint;
    } catch (const DataError& error) {
      warn(fmt::format("warning: {} is damaged ({}); trying the checkpoint before it", file->second.string(),
                       error.what()));
    }
  }
  if (all.empty()) return std::nullopt;
  throw DataError(
      fmt::format("every checkpoint in {} is damaged; to start afresh, remove that directory", path_.string()));
}

void StateDirectory::save(const std::function<bool(CheckpointWriter&)>& write) {
  const auto older = files();
  const std::uint64_t number = older.empty() ? 1 : older.rbegin()->first + 1;
  CheckpointWriter writer(path_ / fmt::format("{}{:010}", kPrefix, number));
  if (!write(writer)) return;
  for (const auto& [other, path] : older) {
    if (other != lastGood_) unlink(path.c_str());
  }
  lastGood_ = number;
}

}  // namespace nostos
