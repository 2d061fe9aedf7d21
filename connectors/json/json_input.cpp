// One JSON object a line, its members matched to columns by dotted name.
#include <absl/container/flat_hash_map.h>
#include <absl/strings/ascii.h>
#include <fmt/format.h>
#include <simdjson.h>

#include <cmath>

#include "connectors/input_limits.h"
#include "connectors/options.h"
#include "connectors/text/inputs.h"
#include "operators/catalogue/names.h"
#include "operators/text/printable.h"

namespace nostos {
namespace {

using simdjson::dom::element;
using simdjson::dom::element_type;

static_assert(simdjson::SIMDJSON_PADDING <= kPadding);

/// The object is good until this thread parses another.
std::optional<simdjson::dom::object> parseObject(std::string_view text, std::string& problem) {
  thread_local simdjson::dom::parser parser;
  simdjson::dom::object object;
  simdjson::error_code error =
      parser.max_depth() == kMaxNesting + 1 ? simdjson::SUCCESS : parser.allocate(4096, kMaxNesting + 1);
  if (error == simdjson::SUCCESS) error = parser.parse(text.data(), text.size(), false).get(object);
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

/// Calls `visit(text)` for each line that begins before `stop`, while it returns true. Returns the bytes passed.
template <class Visit>
std::size_t forEachLine(std::string_view bytes, std::size_t stop, bool last, Visit visit) {
  bytes = withoutHalfLineBreak(bytes, last);
  std::size_t at = 0;
  for (bool more = true; more && at < std::min(stop, bytes.size());) {
    const std::size_t end = findLineBreak(bytes, at);
    if (end == bytes.size() && !last) break;
    more = visit(bytes.substr(at, end - at));
    at = end + lineBreakAt(bytes, end);
  }
  return at;
}

class JsonDecoder final : public Decoder {
 public:
  JsonDecoder(ValueReader values, const DecodeSettings& settings) : values_(std::move(values)) {
    for (std::size_t column = 0; column < settings.schema.size(); ++column) {
      if (!settings.used[column]) continue;
      used_.push_back(column);
      const std::string name = lowerCase(settings.schema[column].name);
      members_[name].column = column;
      for (std::size_t dot = name.find('.'); dot != std::string::npos; dot = name.find('.', dot + 1)) {
        members_[name.substr(0, dot)].holdsColumns = true;
      }
    }
  }

  std::size_t decode(std::string_view bytes, std::size_t stop, bool last, Decoded& out) const override {
    return forEachLine(bytes, stop, last, [&](std::string_view line) {
      if (line.size() > kMaxRecordBytes) {
        out.reject(line, overlongProblem());
      } else if (!trimmed(line).empty()) {
        appendRow(line, out);
      }
      ++out.lines;
      return !out.stopped();
    });
  }

  void decodeMessage(std::string_view bytes, Decoded& out) const override {
    dropRegistryPrefix(bytes);
    appendRow(bytes, out);
    ++out.lines;
  }

 private:
  struct Member {
    std::optional<std::size_t> column;
    bool holdsColumns = false;
  };

  void appendRow(std::string_view text, Decoded& out) const {
    std::string problem;
    std::string path;
    const std::optional<simdjson::dom::object> object = parseObject(text, problem);
    if (!object || !appendMembers(*object, path, out, problem)) return out.rejectPartRow(text, std::move(problem));
    for (const std::size_t i : used_) {
      if (out.columns[i].size() == out.rows) out.columns[i].appendNull();
      if (i == out.settings->startColumn && out.columns[i].isNull(out.rows)) {
        return out.rejectPartRow(text, missingTimeProblem(out.settings->schema[i].name));
      }
    }
    ++out.rows;
  }

  bool appendMembers(simdjson::dom::object object, std::string& path, Decoded& out, std::string& problem) const {
    const std::size_t prefix = path.size();
    for (const auto [key, value] : object) {
      path.resize(prefix);
      for (const char c : key) path += absl::ascii_tolower(c);
      const auto found = members_.find(path);
      if (found == members_.end()) continue;
      if (const std::optional<std::size_t> column = found->second.column) {
        Mismatch mismatch{"one member of that name, not two"};
        if (out.columns[*column].size() > out.rows || !append(out.columns[*column], value, mismatch)) {
          problem = valueProblem(out.settings->schema[*column].name, mismatch.expected, textOf(value), mismatch.hint);
          return false;
        }
      }
      if (!found->second.holdsColumns || !value.is_object()) continue;
      path += '.';
      if (!appendMembers(value.get_object().value_unsafe(), path, out, problem)) return false;
    }
    return true;
  }

  bool append(Column& column, element value, Mismatch& mismatch) const {
    const element_type kind = value.type();
    std::optional<std::int64_t> word;
    if (kind == element_type::NULL_VALUE) {
      column.appendNull();
      return true;
    }
    if (kind == element_type::STRING) return values_.append(column, value.get_string().value_unsafe(), mismatch);
    if (column.type == Type::Double && value.is_number()) {
      word = std::bit_cast<std::int64_t>(value.get_double().value_unsafe());
    } else if (isIntegral(column.type) && kind == element_type::INT64) {
      word = value.get_int64().value_unsafe();
    } else if (isIntegral(column.type) && kind == element_type::DOUBLE &&
               std::abs(value.get_double().value_unsafe()) >= 0x1p53) {
      mismatch = {std::string(expectedOf(column.type)), "with a point or an exponent a number this large loses digits"};
    } else if (column.type == Type::Boolean && kind == element_type::BOOL) {
      word = value.get_bool().value_unsafe() ? 1 : 0;
    } else if (column.type == Type::Timestamp && value.is_number() && !values_.times.hasDateFormat()) {
      word = kind == element_type::INT64 ? values_.times.fromCount(value.get_int64().value_unsafe(), mismatch)
                                         : values_.times.fromReal(value.get_double().value_unsafe(), mismatch);
    } else {
      return values_.append(column, textOf(value), mismatch);
    }
    if (word) column.appendInteger(*word);
    return word.has_value();
  }

  ValueReader values_;
  std::vector<std::size_t> used_;
  absl::flat_hash_map<std::string, Member> members_;
};

struct JsonInput final : InputFormat {
  ValueReader values;

  std::optional<Opening> open(std::string_view head, bool last, const DecodeSettings& settings) const override {
    std::optional<Opening> opening = openText(head, last);
    if (opening && opening->problem.empty()) opening->decoder = std::make_shared<JsonDecoder>(values, settings);
    return opening;
  }
};

class MemberTypes {
 public:
  explicit MemberTypes(const ValueReader& values) : values_(values) {}

  void see(simdjson::dom::object object, const std::string& prefix) {
    for (const auto [key, value] : object) {
      const std::string name = prefix + std::string(key);
      if (value.is_object()) {
        see(value.get_object().value_unsafe(), name + ".");
      } else if (!name.empty() && guesses_.size() <= kMaxColumns) {
        const auto [entry, isNew] = positions_.try_emplace(lowerCase(name), guesses_.size());
        if (isNew) guesses_.emplace_back(name, TypeGuess());
        if (!value.is_null()) guesses_[entry->second].second.see(typeOf(value));
      }
    }
  }

  Schema schema() const {
    Schema columns;
    for (const auto& [name, guess] : guesses_) columns.push_back({name, guess.type()});
    return columns;
  }

 private:
  Type typeOf(element value) const {
    if (value.is_string()) {
      TypeGuess guess;
      guess.see(value.get_string().value_unsafe(), values_);
      return guess.type() == Type::Timestamp ? Type::Timestamp : Type::String;
    }
    const element_type kind = value.type();
    if (kind == element_type::BOOL) return Type::Boolean;
    return kind == element_type::INT64 ? Type::Long : kind == element_type::DOUBLE ? Type::Double : Type::String;
  }

  const ValueReader& values_;
  absl::flat_hash_map<std::string, std::size_t> positions_;
  std::vector<std::pair<std::string, TypeGuess>> guesses_;
};

}  // namespace

Schema inferJsonSchema(const Sample& sample, const ValueReader& values) {
  const Opening opening = openText(sample.text(), true).value();
  std::string problem = opening.problem;
  MemberTypes types(values);
  forEachLine(sample.text().substr(opening.bytes), SIZE_MAX, sample.isAll, [&](std::string_view line) {
    std::string later;
    if (const auto object = parseObject(line, problem.empty() ? problem : later)) types.see(*object, "");
    return true;
  });
  Schema schema = types.schema();
  if (schema.size() > kMaxColumns)
    problem = fmt::format("there are more than {} members; declare a schema", kMaxColumns);
  if (schema.empty() || schema.size() > kMaxColumns) {
    throw DataError(fmt::format("{}:1: {}", sample.name,
                                problem.empty() ? "there is no object to take the columns from" : problem));
  }
  return schema;
}

BoundInput bindJsonInput(Options& options, const Sampler& sample) {
  auto input = std::make_shared<JsonInput>();
  ValueReader& values = input->values;
  values.times = TimeReader(options);
  values.typesInferred = options.find("schema") == nullptr;
  if (values.typesInferred && options.inferredColumns.empty())
    options.inferredColumns = inferJsonSchema(sample(), values);
  return {describeSource(options, options.inferredColumns), input, values.times};
}

}  // namespace nostos
