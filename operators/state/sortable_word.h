// One order for all numbers, which keys, extremes and rankings share.
#pragma once

#include <bit>
#include <cmath>
#include <limits>

#include "nostos/column.h"

namespace nostos {

inline constexpr std::uint64_t kSignBit = std::uint64_t{1} << 63U;

/// A word that, as an unsigned number, sorts as the value does. Both zeros are one value, and NaN is the greatest.
inline std::uint64_t sortableReal(double value) {
  const auto bits =
      std::bit_cast<std::uint64_t>(std::isnan(value) ? std::numeric_limits<double>::quiet_NaN() : value + 0.0);
  return (bits & kSignBit) != 0 ? ~bits : bits | kSignBit;
}

inline double realOfSortable(std::uint64_t word) {
  return std::bit_cast<double>((word & kSignBit) != 0 ? word ^ kSignBit : ~word);
}

/// A text's first eight bytes, the first the highest.
inline std::uint64_t leadingBytes(std::string_view text) {
  std::uint64_t word = 0;
  if (text.size() >= sizeof word) {
    std::memcpy(&word, text.data(), sizeof word);
  } else {
    text.copy(reinterpret_cast<char*>(&word), text.size());
  }
  return __builtin_bswap64(word);
}

inline std::uint64_t sortableWord(const Column& column, std::size_t row) {
  return column.type == Type::Double ? sortableReal(column.real(row)) : column.integer(row) ^ kSignBit;
}

}  // namespace nostos
