#include "connectors/csv/csv_input.h"

#include <fmt/format.h>

#include <algorithm>
#include <map>
#include <set>

#include "connectors/csv/csv_record.h"
#include "connectors/kit/input_limits.h"
#include "connectors/kit/value_types.h"
#include "nostos/options.h"
#include "nostos/text.h"

namespace nostos {
namespace {

struct CsvInput final : InputFormat {
  CsvSettings csv;

  std::optional<Opening> open(std::string_view head, bool last, const DecodeSettings& settings) const override;
};

class HeaderSearch {
 public:
  HeaderSearch(const CsvSettings& input, const DecodeSettings& settings) : input_(input), settings_(settings) {
    for (std::size_t i = 0; i < settings.schema.size(); ++i) wanted_[lowerCase(trimmed(settings.schema[i].name))] = i;
  }

  std::optional<Opening> run(std::string_view head, bool last, Opening opening) {
    const std::vector<char> delimiters =
        input_.delimiter ? std::vector{*input_.delimiter} : std::vector{',', ';', '\t', '|'};
    std::size_t mostLines = kMaxLinesAboveHeader;
    for (; opening.bytes < head.size() && opening.lines <= mostLines; ++opening.lines) {
      if (head[opening.bytes] == input_.comment) ++mostLines;
      bool incomplete = false;
      for (const char delimiter : delimiters) {
        const CsvRecord::State state = record_.split(head, opening.bytes, delimiter, last);
        incomplete = incomplete || state == CsvRecord::State::Incomplete;
        if (state == CsvRecord::State::Whole && isHeader(opening.lines))
          return pastUnits(accept(delimiter, opening), delimiter, head, last);
      }
      if (incomplete) return std::nullopt;
      const std::size_t end = findLineBreak(head, opening.bytes);
      opening.bytes = end + lineBreakAt(head, end);
    }
    if (!last && opening.lines <= mostLines) return std::nullopt;
    if (last && opening.bytes == head.size() && nearest_.empty()) {
      // An input with nothing in it has no rows.
      fields_.assign(wanted_.size(), 0);
      return accept(',', opening);
    }
    return Opening{.lines = nearestLine_, .problem = problem()};
  }

 private:
  std::optional<Opening> pastUnits(Opening opening, char delimiter, std::string_view head, bool last) {
    for (std::size_t row = 0; row < input_.unitRows && opening.decoder; ++row, ++opening.lines) {
      const std::size_t end = findLineBreak(head, opening.bytes);
      if (!last && end >= withoutHalfLineBreak(head, false).size()) return std::nullopt;
      record_.split(head, opening.bytes, delimiter, true);
      if (input_.unitRowsAreGuessed &&
          std::ranges::any_of(record_.fields, [&](std::string_view field) { return holdsValue(field); }))
        break;
      opening.bytes = end + lineBreakAt(head, end);
    }
    return opening;
  }

  bool holdsValue(std::string_view field) const {
    std::string scratch;
    const std::string_view text = trimmed(unquoted(field, scratch));
    return !text.empty() && (narrowestType(text, input_.values) != Type::String ||
                             (looksLikeDate(text) && text.find_first_of("[]()") == std::string_view::npos));
  }

  /// A repeated name is a fault, unless the columns were inferred or the schema has its numbered form.
  void readNames() {
    names_ = input_.columnNames(record_.fields, true);
    if (input_.values.typesInferred) return;
    const std::vector<std::string> written = input_.columnNames(record_.fields, false);
    for (std::size_t i = 0; i < names_.size(); ++i) {
      if (!wanted_.contains(lowerCase(names_[i]))) names_[i] = written[i];
    }
  }

  bool isHeader(std::uint64_t line) {
    if (record_.fields.size() > kMaxColumns + 1) return false;
    readNames();
    fields_.assign(wanted_.size(), CsvLayout::kAbsent);
    twice_.clear();
    std::size_t found = 0;
    std::size_t filled = 0;
    for (std::size_t field = 0; field < names_.size(); ++field) {
      filled += names_[field].empty() ? 0 : 1;
      const auto column = wanted_.find(lowerCase(names_[field]));
      if (column == wanted_.end()) continue;
      if (std::exchange(fields_[column->second], field) == CsvLayout::kAbsent) {
        ++found;
      } else {
        twice_ = names_[field];
      }
    }
    if (const auto score = std::pair(found, filled); score > nearestScore_) {
      std::tie(nearestScore_, nearestLine_, nearest_) = std::tie(score, line, names_);
      firstMissing_ = std::ranges::find(fields_, CsvLayout::kAbsent) - fields_.begin();
    }
    const bool hasTime = !settings_.startColumn || fields_[*settings_.startColumn] != CsvLayout::kAbsent;
    const bool isMostlyKnown = hasTime && found >= std::min<std::size_t>(2, wanted_.size()) && 2 * found >= filled;
    return found == wanted_.size() || (settings_.mayLackColumns && isMostlyKnown);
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

  const CsvSettings& input_;
  const DecodeSettings& settings_;
  std::map<std::string, std::size_t> wanted_;

  CsvRecord record_;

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
  if (csv.header) return HeaderSearch(csv, settings).run(head, last, *opening);
  CsvLayout layout = csv.layoutFor(csv.delimiter.value_or(','));
  if (csv.skipsFirstLine) {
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
  if (options.call().inputs.empty() && sameName(text, "spaces")) return kSpaces;
  if (options.call().inputs.empty() && sameName(text, "aligned")) return kAligned;
  if (text.size() != 1 || text[0] <= 0 || text.find_first_of("\"\r\n") == 0) {
    literal->fail("a delimiter is one ASCII character, and no quote or line break; a tab is '\\t'");
  }
  return text[0];
}

CsvSettings CsvSettings::from(Options& options, const ValueReader& values) {
  CsvSettings csv{.delimiter = delimiterOption(options),
                  .header = options.flag("header", false),
                  // The search for a header passes over a first line anyway.
                  .skipsFirstLine = !options.flag("readFirstLine", true),
                  .trims = options.flag("trim", false),
                  .unitRows = static_cast<std::size_t>(options.integer("unitRows", 0, 0, kMaxLinesAboveHeader)),
                  .unitRowsAreGuessed = !options.isGiven("unitRows"),
                  .unnamed = static_cast<Unnamed>(options.choice("unnamed", {"none", "first", "last"})),
                  .values = values};
  if (const Literal* mark = options.find("decimalMark")) csv.decimalMark = mark->asChoice({".", ","}) == 0 ? '.' : ',';
  const std::string comment = options.text("comment");
  if (comment.size() > 1) options.get("comment").fail("a comment begins with one ASCII character, such as '#'");
  if (!comment.empty()) csv.comment = comment[0];
  return csv;
}

CsvLayout CsvSettings::layoutFor(char found) const {
  CsvLayout layout{
      .delimiter = found, .comment = comment.value_or('\n'), .trims = trims || isRunOfSpaces(found), .values = values};
  layout.values.decimalPoint = decimalMark != ',';
  layout.values.decimalComma = decimalMark ? decimalMark == ',' : found == ';';
  return layout;
}

std::vector<std::string> CsvSettings::columnNames(std::span<const std::string_view> fields, bool numbersRepeats) const {
  std::vector<std::string> names;
  std::string scratch;
  for (const std::string_view field : fields) names.emplace_back(trimmed(unquoted(field, scratch)));
  // A header may itself be a comment.
  if (comment && names[0].starts_with(*comment)) {
    if (names[0].size() > 1 && names[0] != kFieldsMark) {
      names[0] = std::string(trimmed(std::string_view(names[0]).substr(1)));
    } else if (names.size() > 1 && isRunOfSpaces(delimiter.value_or(','))) {
      names.erase(names.begin());
    }
  }
  if (unnamed == Unnamed::First) names.insert(names.begin(), "c1");
  if (unnamed == Unnamed::Last) names.push_back(fmt::format("c{}", names.size() + 1));
  if (!numbersRepeats) return names;

  std::set<std::string> taken;
  for (const std::string& name : names) taken.insert(lowerCase(name));
  std::map<std::string, std::size_t> lastNumbers;
  for (std::string& name : names) {
    const auto [last, isFirst] = lastNumbers.emplace(lowerCase(name), 1);
    if (isFirst || name.empty()) continue;
    while (!taken.insert(fmt::format("{}_{}", last->first, ++last->second)).second) {
    }
    name = fmt::format("{}_{}", name, last->second);
  }
  return names;
}

std::shared_ptr<const InputFormat> bindCsvInput(Options& options, const Schema& /*schema*/, const ValueReader& values) {
  auto input = std::make_shared<CsvInput>();
  input->csv = CsvSettings::from(options, values);
  return input;
}

}  // namespace nostos
