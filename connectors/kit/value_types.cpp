#include "connectors/kit/value_types.h"

#include <re2/re2.h>

#include "connectors/kit/number_text.h"
#include "nostos/text.h"

namespace nostos {

Type narrowestType(std::string_view text, const ValueReader& values) {
  constexpr std::size_t kDigitsThatFit = 18;
  if (values.times.hasDateFormat() && values.times.fitsDateFormat(text)) return Type::Timestamp;
  if (const std::optional<DecimalText> number = splitDecimal(text); number && !text.ends_with('.')) {
    // As a number, an identifier would lose its leading zeros or its last digits.
    if ((number->whole.size() > 1 && number->whole[0] == '0') || text[0] == '+') return Type::String;
    const bool isShort = number->whole.size() <= kDigitsThatFit;
    if (number->fraction.empty()) return isShort || number->times(1) ? Type::Long : Type::String;
    if (isShort && values.decimalPoint) return Type::Double;
  }
  if (!values.times.hasDateFormat() && text.size() > 9 && text[4] == '-' && parseIsoTime(text)) return Type::Timestamp;
  if (values.real(text)) return Type::Double;
  return parseBoolean(text) ? Type::Boolean : Type::String;
}

bool looksLikeDate(std::string_view text) {
  static const RE2 kDate(
      R"(\d:\d\d|^\d{1,4}[-./]\d\d?[-./]\d{2}|^\d\d?[- /][A-Za-z]{3,9}[- /]\d\d|^[A-Za-z]{3,9} \d\d?,? \d{4})",
      RE2::Latin1);
  return RE2::PartialMatch({text.data(), text.size()}, kDate);
}

TimeName timeNameOf(std::string_view name) {
  static const RE2 kExact(R"((?i)[_@# ]*(ts|time|time[ _]?stamp|date[ _/]?time|epoch|event[ _]?time)( ?[(\[].*)?)",
                          RE2::Latin1);
  static const RE2 kLike(
      R"((?i:^t$|timestamp|datetime|^epoch|(^|[^a-z])(ts|time|date|day|datum|zeit|uhrzeit)([^a-z]|$))|[a-z](Time|Date)$)",
      RE2::Latin1);
  if (RE2::FullMatch({name.data(), name.size()}, kExact)) return TimeName::Exact;
  return RE2::PartialMatch({name.data(), name.size()}, kLike) ? TimeName::Like : TimeName::No;
}

}  // namespace nostos
