// Short cuts for the commonest spellings of values. Each declines what it is not sure of, and reads padded bytes.
#pragma once

#include <array>
#include <bit>
#include <cstdint>
#include <cstring>

namespace nostos {

static_assert(std::endian::native == std::endian::little);

template <class Word>
Word loadWord(const char* bytes) {
  Word word;
  std::memcpy(&word, bytes, sizeof word);
  return word;
}

inline constexpr std::uint64_t kEightZeros = 0x3030303030303030;

/// Takes eight bytes from which '0' was subtracted, and sets the high bit of the first that was no digit, and maybe of
/// later ones.
[[gnu::always_inline]] inline std::uint64_t nonDigits(std::uint64_t digits) {
  return (digits | (digits + 0x7676767676767676)) & 0x8080808080808080;
}

/// Joins neighbours three times: 1 2 3 4 5 6 7 8, then 12 34 56 78, then 1234 5678.
[[gnu::always_inline]] inline std::int64_t valueOfDigits(std::uint64_t digits) {
  digits = (digits * (10 << 8 | 1)) >> 8 & 0x00ff00ff00ff00ff;
  digits = (digits * (100 << 16 | 1)) >> 16 & 0x0000ffff0000ffff;
  return static_cast<std::int64_t>((digits * (std::uint64_t{10000} << 32 | 1)) >> 32);
}

/// One to eight characters less '0', with zeros before them.
inline std::uint64_t loadDigits(const char* text, std::size_t count) {
  return (loadWord<std::uint64_t>(text) ^ kEightZeros) << (64 - 8 * count);
}

/// Reads one to eight digits at once.
inline bool readFewDigits(const char* text, std::size_t count, std::int64_t& value) {
  const std::uint64_t digits = loadDigits(text, count);
  value = valueOfDigits(digits);
  return nonDigits(digits) == 0;
}

inline bool readManyDigits(const char* text, std::size_t count, std::int64_t& value) {
  if (count == 0 || count > 19 || (count == 19 && text[0] == '9')) return false;
  const std::size_t first = (count - 1) % 8 + 1;
  if (!readFewDigits(text, first, value)) return false;
  for (std::size_t at = first; at < count; at += 8) {
    std::int64_t more = 0;
    if (!readFewDigits(text + at, 8, more)) return false;
    value = value * 100'000'000 + more;
  }
  return true;
}

/// Reads one to nineteen digits, as long as they fit.
[[gnu::always_inline]] inline bool readDigits(const char* text, std::size_t count, std::int64_t& value) {
  return count - 1 < 8 ? readFewDigits(text, count, value) : readManyDigits(text, count, value);
}

[[gnu::always_inline]] inline bool readSignedDigits(const char* text, std::size_t size, std::int64_t& value) {
  const std::int64_t negative = text[0] == '-' ? 1 : 0;
  if (size == 0 || !readDigits(text + negative, size - negative, value)) return false;
  value = (value ^ -negative) + negative;
  return true;
}

inline constexpr std::array<std::int64_t, 16> kPowersOfTen = [] {
  std::array<std::int64_t, 16> powers{1};
  for (std::size_t i = 1; i < powers.size(); ++i) powers[i] = powers[i - 1] * 10;
  return powers;
}();

/// Reads up to fifteen digits with a sign and a decimal mark. Such digits and a power of ten are both exact as doubles,
/// so their quotient is rounded correctly.
[[gnu::always_inline]] inline bool readShortDecimal(const char* text, std::size_t size, char mark, double& value) {
  const std::size_t negative = text[0] == '-' ? 1 : 0;
  text += negative;
  size -= negative;
  std::int64_t count = 0;
  std::size_t decimals = 0;
  if (size - 1 < 8) {
    std::uint64_t digits = loadDigits(text, size);
    if (const std::uint64_t others = nonDigits(digits); others != 0) {
      decimals = 7 - std::countr_zero(others) / 8;
      if ((others & (others - 1)) != 0 || text[size - 1 - decimals] != mark || size == 1) return false;
      const std::uint64_t before = (others >> 7) - 1;
      digits = (digits & before) << 8 | (digits & ~before << 8);
    }
    count = valueOfDigits(digits);
  } else {
    if (size - 1 >= 16) return false;
    const std::size_t whole = std::countr_zero(nonDigits(loadWord<std::uint64_t>(text) ^ kEightZeros)) / 8;
    std::int64_t fraction = 0;
    decimals = size - whole - 1;
    if (text[whole] != mark || !readDigits(text, whole, count) || !readDigits(text + whole + 1, decimals, fraction))
      return false;
    count = count * kPowersOfTen[decimals] + fraction;
  }
  const double magnitude = static_cast<double>(count) / static_cast<double>(kPowersOfTen[decimals]);
  value = std::bit_cast<double>(std::bit_cast<std::uint64_t>(magnitude) | std::uint64_t{negative} << 63U);
  return true;
}

}  // namespace nostos
