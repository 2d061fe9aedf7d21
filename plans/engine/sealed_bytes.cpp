#include "plans/engine/sealed_bytes.h"

#include <fmt/format.h>

#include "nostos/error.h"
#include "nostos/files.h"

namespace nostos {

std::string sealed(std::string_view mark, const std::function<void(Archive&)>& save) {
  std::string bytes(mark);
  Archive archive = Archive::saveTo(bytes);
  std::uint32_t format = Archive::kFormat;
  archive(format);
  save(archive);
  std::uint32_t sum = checksum(bytes);
  archive(sum);
  return bytes;
}

void checkFormatIsKnown(std::uint32_t format) {
  if (format == 0 || format > Archive::kFormat)
    throw UsageError(fmt::format("the stored data has format {}, but this version of Nostos reads up to format {}",
                                 format, Archive::kFormat));
}

Archive unsealed(std::string_view mark, std::string_view bytes) {
  std::uint32_t format = 0;
  std::uint32_t sum = 0;
  if (bytes.size() < mark.size() + sizeof format + sizeof sum || !bytes.starts_with(mark))
    throw DataError("it does not begin as it should");
  Archive::loadFrom(bytes.substr(bytes.size() - sizeof sum))(sum);
  bytes.remove_suffix(sizeof sum);
  if (checksum(bytes) != sum) throw DataError("its checksum is wrong");
  Archive::loadFrom(bytes.substr(mark.size()))(format);
  checkFormatIsKnown(format);
  return Archive::loadFrom(bytes.substr(mark.size() + sizeof format), format);
}

}  // namespace nostos
