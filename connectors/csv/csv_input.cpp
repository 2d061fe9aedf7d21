// Delimited text: its options, and the search for its header.
#include <fmt/format.h>

#include <algorithm>
#include <map>

#include "connectors/csv/csv_decoder.h"
#include "connectors/csv/csv_inference.h"
#include "connectors/csv/csv_record.h"
#include "connectors/input_limits.h"
#include "connectors/options.h"
#include "operators/catalogue/names.h"
#include "operators/text/printable.h"

namespace nostos {
namespace {

struct CsvInput final : InputFormat {
  std::optional<char> delimiter;
  std::optional<char> decimalMark;
  bool header = false;
  bool skipsFirstLine = false;
  ValueReader values;

  CsvLayout layoutFor(char found) const {
    CsvLayout layout{.delimiter = found, .values = values};
    layout.values.decimalPoint = decimalMark != ',';
    layout.values.decimalComma = decimalMark ? decimalMark == ',' : found == ';';
    return layout;
  }

  std::optional<Opening> open(std::string_view head, bool last, const DecodeSettings& settings) const override;
};

class HeaderSearch {
 public:
  HeaderSearch(const CsvInput& input, const DecodeSettings& settings) : input_(input), settings_(settings) {
    for (std::size_t i = 0; i < settings.schema.size(); ++i) wanted_[lowerCase(trimmed(settings.schema[i].name))] = i;
  }

  std::optional<Opening> run(std::string_view head, bool last, Opening opening) {
    const std::vector<char> delimiters =
        input_.delimiter ? std::vector{*input_.delimiter} : std::vector{',', ';', '\t', '|'};
    for (; opening.bytes < head.size() && opening.lines <= kMaxLinesAboveHeader; ++opening.lines) {
      bool incomplete = false;
      for (const char delimiter : delimiters) {
        const CsvRecord::State state = record_.split(head, opening.bytes, delimiter, last);
        incomplete = incomplete || state == CsvRecord::State::Incomplete;
        if (state == CsvRecord::State::Whole && holdsAllNames(opening.lines)) return accept(delimiter, opening);
      }
      if (incomplete) return std::nullopt;
      const std::size_t end = findLineBreak(head, opening.bytes);
      opening.bytes = end + lineBreakAt(head, end);
    }
    if (!last && opening.lines <= kMaxLinesAboveHeader) return std::nullopt;
    if (last && opening.bytes == head.size() && nearest_.empty()) {
      // An input with nothing in it has no rows.
      fields_.assign(wanted_.size(), 0);
      return accept(',', opening);
    }
    return Opening{.lines = nearestLine_, .problem = problem()};
  }

 private:
  bool holdsAllNames(std::uint64_t line) {
    names_.clear();
    fields_.assign(wanted_.size(), SIZE_MAX);
    twice_.clear();
    std::size_t found = 0;
    std::size_t filled = 0;
    for (const std::string_view field : record_.fields) {
      if (names_.size() > kMaxColumns) return false;
      names_.emplace_back(trimmed(unquoted(field, scratch_)));
      filled += names_.back().empty() ? 0 : 1;
      const auto column = wanted_.find(lowerCase(names_.back()));
      if (column == wanted_.end()) continue;
      if (std::exchange(fields_[column->second], names_.size() - 1) == SIZE_MAX) {
        ++found;
      } else {
        twice_ = names_.back();
      }
    }
    if (const auto score = std::pair(found, filled); score > nearestScore_) {
      std::tie(nearestScore_, nearestLine_, nearest_) = std::tie(score, line, names_);
      firstMissing_ = std::ranges::find(fields_, SIZE_MAX) - fields_.begin();
    }
    return found == wanted_.size();
  }

  Opening accept(char delimiter, Opening opening) const {
    if (!twice_.empty()) {
      opening.problem =
          fmt::format("the header has '{}' twice; read by position, with readFirstLine=false", excerpt(twice_));
      return opening;
    }
    CsvLayout layout = input_.layoutFor(delimiter);
    layout.fieldOfColumn = fields_;
    layout.leastFields = layout.mostFields = names_.size();
    while (layout.leastFields > 0 && names_[layout.leastFields - 1].empty()) --layout.leastFields;
    return {makeCsvDecoder(std::move(layout), settings_), std::max(opening.bytes, record_.next),
            opening.lines + record_.lines};
  }

  std::string problem() const {
    std::vector<std::string> shown;
    shown.reserve(nearest_.size());
    for (const std::string& name : nearest_) shown.push_back(excerpt(name));
    const bool garbled = !std::ranges::all_of(
        nearest_, [](const std::string& name) { return isUtf8(name) && name.find('\0') == std::string::npos; });
    return fmt::format("no line is a header with all the declared columns: {}{}",
                       unknownName("column", settings_.schema[firstMissing_].name, shown),
                       garbled                     ? " (this is not UTF-8 text, so set encoding)"
                       : nearestScore_.second == 1 ? " (if another character parts the names, set delimiter)"
                                                   : "");
  }

  const CsvInput& input_;
  const DecodeSettings& settings_;
  std::map<std::string, std::size_t> wanted_;

  CsvRecord record_;
  std::string scratch_;
  std::vector<std::string> names_;
  std::vector<std::size_t> fields_;
  std::string twice_;

  /// The line that came closest, for the message.
  std::vector<std::string> nearest_;
  std::pair<std::size_t, std::size_t> nearestScore_;
  std::uint64_t nearestLine_ = 0;
  std::size_t firstMissing_ = 0;
};

std::optional<Opening> CsvInput::open(std::string_view head, bool last, const DecodeSettings& settings) const {
  std::optional<Opening> opening = openText(head, last);
  if (!opening || !opening->problem.empty()) return opening;
  if (header) return HeaderSearch(*this, settings).run(head, last, *opening);
  CsvLayout layout = layoutFor(delimiter.value_or(','));
  if (skipsFirstLine) {
    CsvRecord first;
    if (first.split(head, opening->bytes, layout.delimiter, last) == CsvRecord::State::Incomplete) return std::nullopt;
    opening->bytes = first.next;
    opening->lines = first.lines;
  }
  for (; layout.leastFields < settings.schema.size(); ++layout.leastFields)
    layout.fieldOfColumn.push_back(layout.leastFields);
  opening->decoder = makeCsvDecoder(std::move(layout), settings);
  return opening;
}

}  // namespace

std::optional<char> delimiterOption(Options& options) {
  const Literal* literal = options.find("delimiter");
  if (literal == nullptr) return std::nullopt;
  const std::string& text = literal->asString();
  if (text.size() != 1 || text[0] <= 0 || text.find_first_of("\"\r\n") == 0) {
    literal->fail("a delimiter is one ASCII character, and no quote or line break; a tab is '\\t'");
  }
  return text[0];
}

BoundInput bindCsvInput(Options& options, const Sampler& sample) {
  auto input = std::make_shared<CsvInput>();
  input->delimiter = delimiterOption(options);
  if (const Literal* mark = options.find("decimalMark"))
    input->decimalMark = mark->asChoice({".", ","}) == 0 ? '.' : ',';
  input->header = options.flag("header", false);
  // The search for a header passes over a first line anyway.
  input->skipsFirstLine = !options.flag("readFirstLine", true);
  input->values.times = TimeReader(options);
  input->values.typesInferred = options.find("schema") == nullptr;
  if (input->values.typesInferred && options.inferredColumns.empty()) {
    if (!input->header)
      options.call().fail("declare a schema, or set header=true to take the columns from the first line");
    const Sample head = sample();
    const CsvSample records(head, input->delimiter, options.text("time"));
    input->delimiter = records.delimiter();
    options.inferredColumns = records.schema(true, input->layoutFor(records.delimiter()).values);
  }
  return {describeSource(options, options.inferredColumns), input, input->values.times};
}

}  // namespace nostos
