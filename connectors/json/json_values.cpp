#include "connectors/json/json_values.h"

#include <fmt/format.h>

#include <cmath>

#include "connectors/kit/input_limits.h"
#include "connectors/kit/text_input.h"
#include "nostos/text.h"

namespace nostos {
namespace {

using simdjson::dom::element;
using simdjson::dom::element_type;

static_assert(simdjson::SIMDJSON_PADDING <= kPadding);

std::string withSpecialNumbersQuoted(std::string_view text) {
  std::string mended;
  bool inString = false;
  for (std::size_t at = 0; at < text.size();) {
    std::size_t length = inString && text[at] == '\\' ? 2 : 1;
    bool isSpecial = false;
    for (const std::string_view word : {"NaN", "Infinity", "-Infinity"}) {
      if (inString || !text.substr(at).starts_with(word)) continue;
      isSpecial = true;
      length = word.size();
    }
    if (text[at] == '"') inString = !inString;
    const char* quote = isSpecial ? "\"" : "";
    mended.append(quote).append(text.substr(at, length)).append(quote);
    at += length;
  }
  return mended;
}

}  // namespace

std::optional<simdjson::dom::object> parseObject(std::string_view text, std::string& problem) {
  thread_local simdjson::dom::parser parser;
  simdjson::dom::object object;
  simdjson::error_code error =
      parser.max_depth() == kMaxNesting + 1 ? simdjson::SUCCESS : parser.allocate(4096, kMaxNesting + 1);
  if (error == simdjson::SUCCESS) error = parser.parse(text.data(), text.size(), false).get(object);
  if (error != simdjson::SUCCESS && error != simdjson::DEPTH_ERROR) {
    const std::string mended = withSpecialNumbersQuoted(text);
    if (mended.size() > text.size()) error = parser.parse(mended).get(object);
  }
  if (error == simdjson::SUCCESS) return object;
  const std::string hint = error == simdjson::DEPTH_ERROR    ? fmt::format("; it may nest {} deep", kMaxNesting)
                           : error == simdjson::UTF8_ERROR   ? "; it is not UTF-8, so set encoding"
                           : error == simdjson::NUMBER_ERROR ? "; a number in it is malformed or does not fit 64 bits"
                                                             : "";
  problem = fmt::format("expected one whole JSON object, found '{}'{}", excerpt(text), hint);
  return std::nullopt;
}

std::string textOf(element value) {
  if (value.type() == element_type::DOUBLE) return fmt::to_string(value.get_double().value_unsafe());
  return value.is_string() ? std::string(value.get_string().value_unsafe()) : simdjson::minify(value);
}

bool appendJsonValue(const ValueReader& values, Decoded& out, Column& column, element value, Mismatch& mismatch) {
  const element_type kind = value.type();
  std::optional<std::int64_t> word;
  if (kind == element_type::NULL_VALUE) {
    column.appendNull();
    return true;
  }
  if (kind == element_type::STRING) return values.append(out, column, value.get_string().value_unsafe(), mismatch);
  if (values.hasNumericMarker) return values.append(out, column, textOf(value), mismatch);
  if (column.type == Type::Double && value.is_number()) {
    word = std::bit_cast<std::int64_t>(value.get_double().value_unsafe());
  } else if (isIntegral(column.type) && kind == element_type::INT64) {
    word = value.get_int64().value_unsafe();
  } else if (isIntegral(column.type) && kind == element_type::DOUBLE &&
             std::abs(value.get_double().value_unsafe()) >= 0x1p53) {
    mismatch = {std::string(expectedOf(column.type)), "with a point or an exponent a number this large loses digits"};
  } else if (column.type == Type::Boolean && kind == element_type::BOOL) {
    word = value.get_bool().value_unsafe() ? 1 : 0;
  } else if (column.type == Type::Timestamp && value.is_number() && !values.times.hasDateFormat()) {
    word = kind == element_type::INT64 ? values.times.fromCount(value.get_int64().value_unsafe(), mismatch)
                                       : values.times.fromReal(value.get_double().value_unsafe(), mismatch);
  } else {
    return values.append(out, column, textOf(value), mismatch);
  }
  if (word) column.appendInteger(*word);
  return word.has_value();
}

}  // namespace nostos
