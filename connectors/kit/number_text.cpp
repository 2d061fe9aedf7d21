#include "connectors/kit/number_text.h"

#include <fast_float/fast_float.h>

#include <algorithm>
#include <charconv>
#include <cmath>

#include "nostos/text.h"

namespace nostos {
namespace {

bool isDigit(char c) { return c >= '0' && c <= '9'; }

}  // namespace

std::optional<DecimalText> splitDecimal(std::string_view text) {
  DecimalText number{.negative = text.starts_with('-')};
  if (number.negative || text.starts_with('+')) text.remove_prefix(1);
  number.whole = text.substr(0, std::ranges::find_if_not(text, isDigit) - text.begin());
  if (number.whole.empty()) return std::nullopt;
  if (number.whole.size() == text.size()) return number;
  number.fraction = text.substr(number.whole.size() + 1);
  if (text[number.whole.size()] != '.' || !std::ranges::all_of(number.fraction, isDigit)) return std::nullopt;
  return number;
}

std::optional<std::int64_t> DecimalText::times(std::int64_t scale) const {
  std::uint64_t count = 0;
  if (std::from_chars(whole.data(), whole.data() + whole.size(), count).ec != std::errc{}) return std::nullopt;
  // Long multiplication from the last digit, which is exact for any number of them.
  std::int64_t carry = 0;
  bool inexact = false;
  for (auto digit = fraction.rbegin(); digit != fraction.rend(); ++digit) {
    carry += (*digit - '0') * scale;
    inexact = inexact || carry % 10 != 0;
    carry /= 10;
  }
  if (negative) {
    scale = -scale;
    carry = inexact ? -carry - 1 : -carry;
  }
  std::int64_t result = 0;
  if (__builtin_mul_overflow(count, scale, &result) || __builtin_add_overflow(result, carry, &result))
    return std::nullopt;
  return result;
}

std::optional<std::int64_t> parseWholeNumber(std::string_view text) {
  const std::optional<DecimalText> number = splitDecimal(text);
  if (!number || number->fraction.size() == 3 || number->fraction.find_first_not_of('0') != std::string_view::npos) {
    return std::nullopt;
  }
  return number->times(1);
}

std::optional<double> parseReal(std::string_view text, char decimalMark) {
  if (text.starts_with('+') && !text.starts_with("+-")) text.remove_prefix(1);
  double value = 0;
  const char* begin = text.data();
  const char* end = begin + text.size();
  const auto [stop, error] = fast_float::from_chars_advanced(
      begin, end, value, fast_float::parse_options(fast_float::chars_format::general, decimalMark));
  if (error != std::errc{} || stop != end || (std::isinf(value) && std::ranges::any_of(text, isDigit)))
    return std::nullopt;
  return value;
}

std::optional<bool> parseBoolean(std::string_view text) {
  if (text == "1" || sameName(text, "true")) return true;
  if (text == "0" || sameName(text, "false")) return false;
  return std::nullopt;
}

}  // namespace nostos
