// Shows the values of delimited text to the survey, without those of comments and totals.
#include <fmt/format.h>
#include <re2/re2.h>

#include "connectors/csv/csv_record.h"
#include "connectors/csv/csv_sample.h"
#include "connectors/kit/input_limits.h"
#include "connectors/kit/value_types.h"
#include "nostos/text.h"

namespace nostos {
namespace {

constexpr std::size_t kNoSurveyColumn = SIZE_MAX;

void supplyLayout(Options& options, const CsvSettings& csv) {
  const auto supply = [&](const char* name, const std::string& value) {
    if (options.find(name) == nullptr) options.supply(name, value);
  };
  const char* run = csv.delimiter == kSpaces ? "spaces" : "aligned";
  supply("delimiter", isRunOfSpaces(*csv.delimiter) ? run : std::string(1, *csv.delimiter));
  if (csv.header) supply("header", "true");
  if (csv.comment) supply("comment", std::string(1, *csv.comment));
  if (csv.unitRows > 0) supply("unitRows", std::to_string(csv.unitRows));
  if (csv.unnamed != CsvSettings::Unnamed::None)
    supply("unnamed", csv.unnamed == CsvSettings::Unnamed::First ? "first" : "last");
  if (csv.trims) supply("trim", "true");
}

/// Where the last few lines of a whole file begin.
std::size_t lastLinesOf(std::string_view text) {
  constexpr int kLines = 5;
  std::size_t at = text.find_last_not_of("\r\n");
  for (int line = 0; line < kLines && at != std::string_view::npos && at > 0; ++line) at = text.rfind('\n', at - 1);
  return at == std::string_view::npos ? 0 : at;
}

/// Whether a first field such as `Total` stands in a column that has had only numbers or times.
bool isFooter(std::string_view field, const std::string& name, std::optional<Type> type, const ValueReader& values) {
  static const RE2 kWord(R"((?i)^(grand |sub)?(total|sum|gesamt|average|avg|mean|count|end\b))", RE2::Latin1);
  if (field.empty() || !type || type == Type::String || narrowestType(field, values) != Type::String ||
      values.isNullMarker(field))
    return false;
  return RE2::PartialMatch({field.data(), field.size()}, kWord) ||
         (timeNameOf(name) == TimeName::Exact && isNumeric(*type) && !values.real(field));
}

std::vector<std::size_t> addColumns(const CsvSample& layout, const std::vector<std::string>& names,
                                    const Sample& sample, Survey& survey) {
  const auto fail = [&](const std::string& cause) {
    throw DataError(fmt::format("{}:{}: {}", sample.name, layout.line(), cause));
  };
  if (names.size() > kMaxColumns) fail(fmt::format("there are more than {} columns", kMaxColumns));
  std::vector<std::size_t> columns;
  for (const std::string& name : names) {
    if (!isUtf8(name)) fail(fmt::format("the name '{}' is not UTF-8 text; set encoding", excerpt(name)));
    columns.push_back(name.empty() ? kNoSurveyColumn : survey.column(name));
  }
  return columns;
}

}  // namespace

void surveyCsv(Options& options, const Sample& sample, Survey& survey) {
  const CsvSample layout(sample, options);
  const CsvSettings& csv = layout.settings();
  supplyLayout(options, csv);
  const CsvLayout reading = csv.layoutFor(*csv.delimiter);
  survey.values().decimalPoint = reading.values.decimalPoint;
  survey.values().decimalComma = reading.values.decimalComma;
  const std::vector<std::string> names = layout.names();
  const std::vector<std::size_t> columns = addColumns(layout, names, sample, survey);

  const std::string_view text = layout.data();
  const bool asReleased = infersAsReleased(options);
  const std::size_t footers =
      sample.isAll && !asReleased && columns[0] != kNoSurveyColumn ? lastLinesOf(text) : SIZE_MAX;
  std::size_t leastFields = asReleased ? 0 : names.size();
  while (leastFields > 0 && names[leastFields - 1].empty()) --leastFields;
  std::string scratch;
  CsvRecord record;
  for (std::size_t at = 0; at < text.size(); at = record.next) {
    const CsvRecord::State state = record.splitPadded(text, at, reading.delimiter, sample.isAll, names.size());
    if (state == CsvRecord::State::Incomplete) break;
    if (state == CsvRecord::State::BadQuote || text[at] == reading.comment || record.fields.size() < leastFields)
      continue;
    if (at >= footers &&
        isFooter(trimmed(unquoted(record.fields[0], scratch)), names[0], survey.typeOf(columns[0]), survey.values())) {
      // Otherwise a query that does not read the first column would count the total as a row.
      options.supply("validate", "all");
      continue;
    }
    for (std::size_t i = 0; i < std::min(record.fields.size(), columns.size()); ++i) {
      const std::string_view field = reading.trims ? trimmed(record.fields[i]) : record.fields[i];
      if (columns[i] != kNoSurveyColumn && !field.empty()) survey.seeText(columns[i], unquoted(field, scratch));
    }
  }
}

}  // namespace nostos
