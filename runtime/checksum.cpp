#include "nostos/files.h"

#include <zlib.h>

namespace nostos {

std::uint32_t checksum(std::string_view bytes, std::uint32_t ofEarlierBytes) {
  return crc32_z(ofEarlierBytes, reinterpret_cast<const Bytef*>(bytes.data()), bytes.size());
}

}  // namespace nostos
