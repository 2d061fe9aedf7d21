#include "apps/service/files.h"

#include <fmt/format.h>

#include <fstream>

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
  FileReplacement file(path, readers);
  file.writeAt(0, text);
  file.commit();
}

}  // namespace nostos
