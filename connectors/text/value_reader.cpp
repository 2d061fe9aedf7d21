#include "connectors/text/value_reader.h"

#include "connectors/text/number_text.h"
#include "operators/text/printable.h"

namespace nostos {
namespace {

std::optional<std::int64_t> wordOf(Type type, std::string_view text, const ValueReader& values) {
  if (type == Type::Boolean) return parseBoolean(text);
  if (isIntegral(type)) return parseWholeNumber(text);
  const std::optional<double> number = values.real(text);
  return number ? std::optional(std::bit_cast<std::int64_t>(*number)) : std::nullopt;
}

Type narrowestType(std::string_view text, const ValueReader& values) {
  Mismatch ignored;
  if (values.times.hasDateFormat() && values.times.fromText(text, ignored)) return Type::Timestamp;
  if (const std::optional<DecimalText> number = splitDecimal(text); number && !text.ends_with('.')) {
    // As a number, an identifier would lose its leading zeros or its last digits.
    if ((number->whole.size() > 1 && number->whole[0] == '0') || text[0] == '+') return Type::String;
    if (number->fraction.empty()) return number->times(1) ? Type::Long : Type::String;
  }
  if (values.real(text)) return Type::Double;
  if (parseBoolean(text)) return Type::Boolean;
  return !values.times.hasDateFormat() && parseIsoTime(text) ? Type::Timestamp : Type::String;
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

std::optional<double> ValueReader::real(std::string_view text) const {
  const bool withComma = decimalComma && (!decimalPoint || text.find(',') != std::string_view::npos);
  return parseReal(text, withComma ? ',' : '.');
}

bool ValueReader::append(Column& column, std::string_view text, Mismatch& mismatch) const {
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
  if (word) {
    column.appendInteger(*word);
  } else if (!isTime) {
    mismatch = {std::string(expectedOf(column.type))};
    if (typesInferred) {
      mismatch.hint = "the type was inferred from the first rows, so declare a schema";
    } else if (column.type == Type::Double && !decimalComma && parseReal(text, ',')) {
      mismatch.hint = "if that is a decimal comma, set decimalMark=','";
    }
  }
  return word.has_value();
}

void TypeGuess::see(std::string_view text, const ValueReader& values) {
  text = trimmed(text);
  if (!text.empty() && type_ != Type::String) see(narrowestType(text, values));
}

void TypeGuess::see(Type type) {
  if (!type_ || type_ == type) {
    type_ = type;
  } else {
    type_ = isNumeric(*type_) && isNumeric(type) ? Type::Double : Type::String;
  }
}

}  // namespace nostos
