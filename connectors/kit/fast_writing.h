// Writes numbers and times as text. Each function needs kMostValueBytes of room, and returns where its text ends.
#pragma once

#include <fmt/compile.h>

#include <cmath>

#include "connectors/kit/fast_fields.h"
#include "nostos/text.h"

namespace nostos {

inline constexpr std::size_t kMostValueBytes = 40;

/// The eight digits of a number below 10^8, one in each byte: 12345678, then 1234 5678, then 12 34 56 78.
inline std::uint64_t digitsOf(std::uint64_t value) {
  const std::uint64_t fours = value / 10000 | (value % 10000) << 32;
  const std::uint64_t hundreds = (fours * 10486 >> 20) & 0x0000007f0000007f;
  const std::uint64_t twos = hundreds | (fours - hundreds * 100) << 16;
  const std::uint64_t tens = (twos * 103 >> 10) & 0x000f000f000f000f;
  return tens | (twos - tens * 10) << 8;
}

inline void storeDigits(char* to, std::uint64_t digits) {
  digits |= kEightZeros;
  std::memcpy(to, &digits, sizeof digits);
}

inline char* writeInteger(char* to, std::int64_t value) {
  if (value <= -kPowersOfTen[8] || value >= kPowersOfTen[8]) return fmt::format_to(to, FMT_COMPILE("{}"), value);
  *to = '-';
  to += value < 0 ? 1 : 0;
  const std::uint64_t digits = digitsOf(std::abs(value));
  const int zeros = std::countr_zero(digits | std::uint64_t{1} << 56) / 8;
  storeDigits(to, digits >> 8 * zeros);
  return to + 8 - zeros;
}

/// The fewest digits that read back as the same number. No two decimals of fifteen digits share a double, so one with
/// six decimals that reads back is the answer.
inline char* writeReal(char* to, double value) {
  constexpr std::int64_t kScale = 1'000'000;
  const double magnitude = std::abs(value);
  if (magnitude < 1e8 && (magnitude >= 1e-4 || magnitude == 0)) {
    // NOLINTNEXTLINE(bugprone-incorrect-roundings): the next line checks the result.
    const auto count = static_cast<std::int64_t>(magnitude * kScale + 0.5);
    if (static_cast<double>(count) / kScale == magnitude) {
      *to = '-';
      to = writeInteger(to + (std::signbit(value) ? 1 : 0), count / kScale);
      const std::uint64_t decimals = digitsOf(count % kScale * 100);
      *to = '.';
      storeDigits(to + 1, decimals);
      return to + (decimals == 0 ? 0 : 9 - std::countl_zero(decimals) / 8);
    }
  }
  if (std::isfinite(value)) return fmt::format_to(to, FMT_COMPILE("{}"), value);
  const std::string_view word = std::isnan(value) ? "NaN" : value > 0 ? "Infinity" : "-Infinity";
  return to + word.copy(to, word.size());
}

/// Spells times as appendIsoTime does, and keeps the last one's date.
class TimeWriter {
 public:
  char* write(char* to, Time time) {
    if (time < midnight_ || time - kDay >= midnight_) {
      midnight_ = floorDivide(time, kDay) * kDay;
      isoTimeText(time).copy(date_.data(), date_.size());
    }
    std::memcpy(to, date_.data(), date_.size());
    const auto within = static_cast<std::uint64_t>(time - midnight_);
    const std::uint64_t seconds = within / kSecond;
    const std::uint64_t fraction = within % kSecond;
    storeDigits(to + 11,
                digitsOf(seconds / 3600 * 1'000'000 + seconds / 60 % 60 * 1000 + seconds % 60) | kColonsLessZero);
    to[19] = '.';
    to[20] = static_cast<char>('0' + fraction / kPowersOfTen[8]);
    storeDigits(to + 21, digitsOf(fraction % kPowersOfTen[8]));
    to += fraction % kMicrosecond != 0 ? 29 : fraction % kMillisecond != 0 ? 26 : fraction != 0 ? 23 : 19;
    *to = 'Z';
    return to + 1;
  }

 private:
  static constexpr std::uint64_t kColonsLessZero = 0x00000a00000a0000;

  Time midnight_ = kInfinity;
  std::array<char, 16> date_{};
};

}  // namespace nostos
