// Numbers in text, read exactly or not at all.
#pragma once

#include <cstdint>
#include <optional>
#include <string_view>

namespace nostos {

/// A sign, digits, and optionally a point and more digits. There is no exponent: a spreadsheet that writes a long
/// number with one has dropped digits.
struct DecimalText {
  bool negative = false;
  std::string_view whole;
  std::string_view fraction;

  /// The number times `scale`, rounded down. Nothing if that overflows.
  std::optional<std::int64_t> times(std::int64_t scale) const;
};

std::optional<DecimalText> splitDecimal(std::string_view text);
/// Reads `3.0` too, but not `3.000`, in which the point may group thousands.
std::optional<std::int64_t> parseWholeNumber(std::string_view text);
/// Reads NaN and Infinity too, but no finite number that a double cannot hold.
std::optional<double> parseReal(std::string_view text, char decimalMark = '.');
/// true, false, 1 or 0, in any case.
std::optional<bool> parseBoolean(std::string_view text);

}  // namespace nostos
