#include "apps/service/files.h"

#include <fcntl.h>
#include <fmt/format.h>
#include <unistd.h>

#include <fstream>

#include "apps/service/access.h"
#include "connectors/descriptor.h"
#include "nostos/error.h"

namespace nostos {

std::string readFile(const std::filesystem::path& path) {
  constexpr std::uintmax_t kLongestFile = std::uintmax_t{256} << 20U;
  std::error_code error;
  const std::uintmax_t size = std::filesystem::file_size(path, error);
  if (error || size > kLongestFile)
    throw IoError(fmt::format("cannot read {}: {}", path.string(), error ? error.message() : "it is too long"));
  std::string text(size, '\0');
  if (!std::ifstream(path, std::ios::binary).read(text.data(), std::ssize(text))) failWithErrno("read", path.string());
  return text;
}

void replaceFile(const std::filesystem::path& path, std::string_view text, Readers readers) {
  const std::filesystem::path folder = path.has_parent_path() ? path.parent_path() : ".";
  const std::filesystem::path unfinished = folder / ("." + newToken());
  const mode_t mode = readers == Readers::Owner ? 0600 : 0666;
  const Descriptor file(::open(unfinished.c_str(), O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, mode));
  if (!file || !writeAndSync(file, text) || std::rename(unfinished.c_str(), path.c_str()) != 0) {
    const int cause = errno;
    unlink(unfinished.c_str());
    errno = cause;
    failWithErrno("write", path.string());
  }
  fsync(Descriptor(::open(folder.c_str(), O_RDONLY | O_DIRECTORY | O_CLOEXEC)).number());
}

}  // namespace nostos
