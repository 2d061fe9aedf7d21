#include <algorithm>

#include "connectors/kit/number_text.h"
#include "connectors/kit/text_input.h"
#include "nostos/text.h"
#include "nostos/values.h"

namespace nostos {
namespace {

std::optional<std::int64_t> wordOf(Type type, std::string_view text, const ValueReader& values) {
  if (type == Type::Boolean) return parseBoolean(text);
  if (isIntegral(type)) return parseWholeNumber(text);
  const std::optional<double> number = values.real(text);
  return number ? std::optional(std::bit_cast<std::int64_t>(*number)) : std::nullopt;
}

}  // namespace

std::string_view expectedOf(Type type) {
  switch (type) {
    case Type::Boolean: return "a Boolean (true, false, 1 or 0)";
    case Type::Integer: return "an Integer (a whole number)";
    case Type::Long: return "a Long (a whole number)";
    case Type::Double: return "a Double (a number)";
    case Type::Timestamp: return "a time";
    default: return "UTF-8 text";
  }
}

ValueReader ValueReader::of(Options& options) {
  ValueReader values{.times = TimeReader(options), .typesInferred = !options.isGiven("schema")};
  if (options.find("nullValues") != nullptr) {
    values.nullMarkers = options.texts("nullValues");
  } else if (values.typesInferred && !infersAsReleased(options)) {
    values.nullMarkers = {"NA",   "N/A", "#N/A", "#NA", "<NA>", "NaT", "null",
                          "none", "nil", "-",    "--",  "---",  "?",   "\\N"};
  } else if (options.isGiven("protocol") && sameName(options.text("protocol"), "SimpleCSV")) {
    values.nullMarkers = {"null"};
  }
  values.hasNumericMarker = std::ranges::any_of(values.nullMarkers, [](const std::string& marker) {
    return parseReal(marker) || parseReal(marker, ',') || marker.find(':') != std::string::npos || parseBoolean(marker);
  });
  return values;
}

bool ValueReader::isNullMarker(std::string_view text) const {
  return std::ranges::any_of(nullMarkers, [&](const std::string& marker) {
    if (sameName(marker, text)) return true;
    // -999 stands for -999.0 too.
    const std::optional<double> number = hasNumericMarker ? parseReal(marker) : std::nullopt;
    return number && number == real(text);
  });
}

std::optional<double> ValueReader::real(std::string_view text) const {
  const bool withComma = decimalComma && (!decimalPoint || text.find(',') != std::string_view::npos);
  return parseReal(text, withComma ? ',' : '.');
}

bool ValueReader::append(Decoded& out, Column& column, std::string_view text, Mismatch& mismatch) const {
  if (column.type == Type::String) {
    if (!isUtf8(text)) {
      mismatch = {std::string(expectedOf(Type::String)), "set encoding, for example to 'windows-1252'"};
      return false;
    }
    column.appendText(text);
    return true;
  }
  text = trimmed(text);
  if (text.empty()) {
    column.appendNull();
    return true;
  }
  const bool isTime = column.type == Type::Timestamp;
  const std::optional<std::int64_t> word = isTime ? times.fromText(text, mismatch) : wordOf(column.type, text, *this);
  if ((!word || hasNumericMarker) && isNullMarker(text)) {
    column.appendNull();
    ++out.nullMarkers;
    return true;
  }
  if (word) {
    column.appendInteger(*word);
  } else if (!isTime) {
    mismatch = {std::string(expectedOf(column.type))};
    const std::optional<DecimalText> number = splitDecimal(text);
    if (isIntegral(column.type) && number && number->fraction.empty()) {
      mismatch.hint = "it does not fit 63 bits, so declare the column a Double or a String";
    } else if (typesInferred) {
      mismatch.hint =
          "the type was inferred from the first rows, so declare a schema, or set nullValues or onError='skip'";
    } else if (column.type == Type::Double && !decimalComma && parseReal(text, ',')) {
      mismatch.hint = "if that is a decimal comma, set decimalMark=','";
    }
  }
  return word.has_value();
}

}  // namespace nostos
