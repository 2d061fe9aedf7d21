#include "runtime/checksum.h"

#include <zlib.h>

namespace nostos {

std::uint32_t checksum(std::string_view bytes) {
  return crc32_z(0, reinterpret_cast<const Bytef*>(bytes.data()), bytes.size());
}

}  // namespace nostos
