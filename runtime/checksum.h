#pragma once

#include <cstdint>
#include <string_view>

namespace nostos {

/// CRC-32, for what is stored or sent and so must be the same in every build.
std::uint32_t checksum(std::string_view bytes, std::uint32_t ofEarlierBytes = 0);

}  // namespace nostos
