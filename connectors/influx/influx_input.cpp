#include <absl/container/flat_hash_map.h>
#include <fmt/format.h>

#include "connectors/influx/influx_format.h"
#include "connectors/kit/number_text.h"
#include "connectors/kit/text_input.h"
#include "nostos/text.h"

namespace nostos {
namespace {

/// Walks one line, and shows each value without its escapes, quotes or suffix.
class PointReader {
 public:
  /// Calls `visit(name, text, type)` while it returns true. False if it did not, or if the line is malformed.
  template <class Visit>
  bool read(std::string_view line, Visit visit) {
    rest_ = trimmed(line);
    const std::string_view measurement = token(", ", value_);
    if (measurement.empty() || !visit("measurement", measurement, Type::String)) return false;
    while (take(',')) {
      const std::string_view name = token(",= ", name_);
      if (name.empty() || !take('=') || !visit(name, token(", ", value_), Type::String)) return false;
    }
    if (!take(' ')) return false;
    rest_ = trimmed(rest_);
    do {
      const std::string_view name = token(",= ", name_);
      std::string_view text;
      if (name.empty() || !take('=')) return false;
      const std::optional<Type> type = fieldValue(text);
      if (!type || !visit(name, text, *type)) return false;
    } while (take(','));
    if (rest_.empty()) return true;
    return take(' ') && parseWholeNumber(trimmed(rest_)) && visit("time", trimmed(rest_), Type::Long);
  }

 private:
  bool take(char character) {
    if (!rest_.starts_with(character)) return false;
    rest_.remove_prefix(1);
    return true;
  }

  /// Up to one of `ends`. A backslash escapes those, an equals sign and itself.
  std::string_view token(std::string_view ends, std::string& scratch) {
    const auto isEnd = [&](char character) { return std::ranges::find(ends, character) != ends.end(); };
    std::size_t at = 0;
    while (at < rest_.size() && rest_[at] != '\\' && !isEnd(rest_[at])) ++at;
    std::string_view text = rest_.substr(0, at);
    if (at < rest_.size() && rest_[at] == '\\') {
      for (scratch = text; at < rest_.size() && !isEnd(rest_[at]); ++at) {
        const char next = at + 1 < rest_.size() ? rest_[at + 1] : '\0';
        if (rest_[at] == '\\' && (isEnd(next) || next == '\\' || (next == '=' && ends != "\""))) ++at;
        scratch += rest_[at];
      }
      text = scratch;
    }
    rest_.remove_prefix(at);
    return text;
  }

  std::optional<Type> fieldValue(std::string_view& text) {
    if (take('"')) {
      text = token("\"", value_);
      return take('"') ? std::optional(Type::String) : std::nullopt;
    }
    text = token(", ", value_);
    for (const std::string_view truth : {"true", "false"}) {
      if (!sameName(text, truth) && !sameName(text, truth.substr(0, 1))) continue;
      text = truth;
      return Type::Boolean;
    }
    if (!text.ends_with('i') && !text.ends_with('u'))
      return parseReal(text) ? std::optional(Type::Double) : std::nullopt;
    text.remove_suffix(1);
    return splitDecimal(text) ? std::optional(Type::Long) : std::nullopt;
  }

  std::string_view rest_;
  std::string name_;
  std::string value_;
};

bool isPoint(std::string_view line) {
  return PointReader().read(line, [](std::string_view, std::string_view, Type) { return true; });
}

class InfluxDecoder final : public LineDecoder {
 public:
  InfluxDecoder(ValueReader values, const DecodeSettings& settings) : values_(std::move(values)) {
    for (std::size_t i = 0; i < settings.schema.size(); ++i) {
      if (settings.used[i]) columns_[lowerCase(settings.schema[i].name)] = i;
    }
    // A schema may give the time any name.
    if (std::ranges::any_of(settings.schema, [](const Field& field) { return sameName(field.name, "time"); })) return;
    const std::size_t first =
        std::ranges::find(settings.schema, Type::Timestamp, &Field::type) - settings.schema.begin();
    pointTime_ = settings.startColumn;
    if (!pointTime_ && first < settings.schema.size() && settings.used[first]) pointTime_ = first;
  }

 private:
  void decodeLine(std::string_view line, Decoded& out) const override {
    if (line.starts_with('#')) return;
    bool isRejected = false;
    const bool isWhole = PointReader().read(line, [&](std::string_view name, std::string_view text, Type /*type*/) {
      const auto found = columns_.find(lowerCase(name));
      const bool isTime = name == "time" && pointTime_ && out.columns[*pointTime_].size() == out.rows;
      if (found == columns_.end() && !isTime) return true;
      const std::size_t index = isTime ? *pointTime_ : found->second;
      Column& column = out.columns[index];
      Mismatch mismatch{"one tag or field of that name, not two"};
      if (column.size() == out.rows && values_.append(out, column, text, mismatch)) return true;
      isRejected = !out.spoil(index, line, valueProblem(name, mismatch.expected, text, mismatch.hint));
      return !isRejected;
    });
    if (isWhole) {
      out.finishRow(line);
    } else if (!isRejected) {
      out.rejectPartRow(line,
                        fmt::format("expected line protocol such as 'm,tag=a field=1 1710496800000000000', found '{}'",
                                    excerpt(line)));
    }
  }

  ValueReader values_;
  absl::flat_hash_map<std::string, std::size_t> columns_;
  std::optional<std::size_t> pointTime_;
};

}  // namespace

bool isLineProtocol(const Sample& sample) {
  std::vector<std::string_view> lines = firstLines(sample, 20);
  std::erase_if(lines, [](std::string_view line) { return line.starts_with('#'); });
  return !lines.empty() && isPoint(lines[0]) && 2 * std::ranges::count_if(lines, isPoint) > std::ssize(lines);
}

void surveyLineProtocol(Options& /*options*/, const Sample& sample, Survey& survey) {
  absl::flat_hash_map<std::string, std::size_t> columns;
  PointReader reader;
  // The names and types of a line count only once all of it has been read.
  std::vector<std::pair<std::string, Type>> seen;
  forEachLine(textOf(sample), SIZE_MAX, sample.isAll, [&](std::string_view line) {
    seen.clear();
    const auto note = [&](std::string_view name, std::string_view /*text*/, Type type) {
      seen.emplace_back(name, type);
      return true;
    };
    if (line.starts_with('#') || !reader.read(line, note)) return true;
    for (const auto& [name, type] : seen) {
      const auto [entry, isNew] = columns.try_emplace(name);
      if (isNew) entry->second = survey.column(name);
      survey.seeType(entry->second, type);
    }
    return true;
  });
}

std::shared_ptr<const InputFormat> bindInfluxInput(Options& /*options*/, const Schema& /*schema*/,
                                                   const ValueReader& values) {
  return makeTextFormat(
      [values](const DecodeSettings& settings) { return std::make_shared<InfluxDecoder>(values, settings); });
}

}  // namespace nostos
