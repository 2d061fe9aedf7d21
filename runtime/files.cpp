#include "nostos/files.h"

#include <fcntl.h>
#include <fmt/format.h>
#include <unistd.h>

#include <cerrno>
#include <random>
#include <system_error>

#include "nostos/error.h"

namespace nostos {

Descriptor::~Descriptor() {
  if (number_ >= 0) ::close(number_);
}

void failWithErrno(std::string_view action, std::string_view name) {
  throw IoError(fmt::format("cannot {} {}: {}", action, name, std::generic_category().message(errno)));
}

void syncFolderOf(const std::filesystem::path& file) {
  const std::filesystem::path path = std::filesystem::absolute(file).parent_path();
  const Descriptor folder(::open(path.c_str(), O_RDONLY | O_DIRECTORY | O_CLOEXEC));
  // A folder may allow writing without reading, and some file systems cannot sync one.
  if (folder && fsync(folder.number()) != 0 && errno != EINVAL) failWithErrno("write", file.string());
}

FileReplacement::FileReplacement(std::filesystem::path path, Readers readers)
    : path_(std::move(path)),
      unfinished_(path_.parent_path() / fmt::format("{}{:08x}", kUnfinished, std::random_device()())),
      file_(
          ::open(unfinished_.c_str(), O_RDWR | O_CREAT | O_EXCL | O_CLOEXEC, readers == Readers::Owner ? 0600 : 0666)) {
  if (!file_) failWithErrno("write", path_.string());
}

FileReplacement::~FileReplacement() {
  if (!unfinished_.empty()) unlink(unfinished_.c_str());
}

void FileReplacement::writeAt(std::uint64_t offset, std::string_view bytes) const {
  while (!bytes.empty()) {
    const ssize_t written = pwrite(file_.number(), bytes.data(), bytes.size(), static_cast<off_t>(offset));
    if (written < 0 && errno != EINTR) failWithErrno("write", path_.string());
    if (written <= 0) continue;
    bytes.remove_prefix(written);
    offset += written;
  }
}

void FileReplacement::commit() {
  if (fsync(file_.number()) != 0 || std::rename(unfinished_.c_str(), path_.c_str()) != 0)
    failWithErrno("write", path_.string());
  unfinished_.clear();
  syncFolderOf(path_);
}

}  // namespace nostos
