// The pieces of protobuf's wire format.
#pragma once

#include <cstdint>
#include <string>
#include <string_view>

namespace nostos {

enum class WireType : std::uint8_t {
  Varint = 0,
  Fixed64 = 1,
  Delimited = 2,
  GroupStart = 3,
  GroupEnd = 4,
  Fixed32 = 5
};

inline constexpr std::size_t kMaxVarintBytes = 10;

/// Moves `at` past the number. False if it does not end within ten bytes or before `end`.
inline bool readVarint(const char* bytes, std::size_t& at, std::size_t end, std::uint64_t& value) {
  value = 0;
  for (unsigned shift = 0; at < end && shift < 7 * kMaxVarintBytes; shift += 7) {
    const auto byte = static_cast<unsigned char>(bytes[at++]);
    value |= std::uint64_t{byte & 0x7fU} << shift;
    if (byte < 0x80) return true;
  }
  return false;
}

inline void appendVarint(std::string& out, std::uint64_t value) {
  for (; value >= 0x80; value >>= 7) out += static_cast<char>(value | 0x80);
  out += static_cast<char>(value);
}

inline void appendTag(std::string& out, std::uint32_t number, WireType type) {
  appendVarint(out, std::uint64_t{number} << 3 | static_cast<std::uint8_t>(type));
}

/// A tag and a number. A fixed type takes the low bytes.
inline void appendNumberField(std::string& out, std::uint32_t number, WireType type, std::uint64_t value) {
  appendTag(out, number, type);
  if (type == WireType::Varint) return appendVarint(out, value);
  for (int i = 0; i < (type == WireType::Fixed32 ? 4 : 8); ++i, value >>= 8) out += static_cast<char>(value);
}

inline void appendDelimited(std::string& out, std::string_view bytes) {
  appendVarint(out, bytes.size());
  out += bytes;
}

}  // namespace nostos
