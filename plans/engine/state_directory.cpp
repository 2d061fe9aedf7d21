#include "plans/engine/state_directory.h"

#include <absl/strings/numbers.h>
#include <fcntl.h>
#include <fmt/format.h>
#include <sys/file.h>
#include <unistd.h>

#include <cerrno>
#include <cstring>
#include <fstream>
#include <sstream>

#include "nostos/error.h"
#include "plans/engine/sealed_bytes.h"

namespace nostos {
namespace {

constexpr std::string_view kCheckpointMark = "NOSTOSCP";
constexpr std::string_view kPrefix = "checkpoint-";

void writeDurably(const std::filesystem::path& path, std::string_view bytes) {
  const Descriptor file(::open(path.c_str(), O_WRONLY | O_CREAT | O_TRUNC | O_CLOEXEC, 0666));
  if (!file || !writeAndSync(file, bytes)) failWithErrno("write", path.string());
}

}  // namespace

StateDirectory::StateDirectory(std::filesystem::path path) : path_(std::move(path)) {
  std::error_code error;
  std::filesystem::create_directories(path_, error);
  if (error) throw IoError(fmt::format("cannot make the state directory {}: {}", path_.string(), error.message()));
  directory_ = Descriptor(::open(path_.c_str(), O_RDONLY | O_DIRECTORY | O_CLOEXEC));
  if (!directory_) failWithErrno("open", path_.string());
  if (flock(directory_.number(), LOCK_EX | LOCK_NB) == 0) return;
  if (errno != EWOULDBLOCK) failWithErrno("lock", path_.string());
  throw IoError(fmt::format("the state directory {} is in use by another process or engine", path_.string()));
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
    const std::ifstream in(file->second, std::ios::binary);
    if (!in) failWithErrno("read", file->second.string());
    std::ostringstream bytes;
    bytes << in.rdbuf();
    try {
      Checkpoint checkpoint;
      unsealed(kCheckpointMark, bytes.view())(checkpoint);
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

void StateDirectory::save(Checkpoint checkpoint) {
  const auto older = files();
  const std::uint64_t number = older.empty() ? 1 : older.rbegin()->first + 1;
  const std::filesystem::path unfinished = path_ / "unfinished";
  const std::filesystem::path finished = path_ / fmt::format("{}{:010}", kPrefix, number);
  try {
    writeDurably(unfinished, sealed(kCheckpointMark, [&](Archive& archive) { archive(checkpoint); }));
    if (std::rename(unfinished.c_str(), finished.c_str()) != 0 || fsync(directory_.number()) != 0)
      failWithErrno("write", finished.string());
  } catch (const IoError&) {
    unlink(unfinished.c_str());
    throw;
  }
  for (const auto& [other, path] : older) {
    if (other != lastGood_) unlink(path.c_str());
  }
  lastGood_ = number;
}

}  // namespace nostos
