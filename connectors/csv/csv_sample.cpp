// The delimiter is the one that gives most rows the same width. The header is the first full row, or a later one that
// names a time above a column of times. In this logger's file that is line 2, and lines 3 and 4 are units, because
// they have text where all later rows have values:
//
//   "TOA5","shed","CR300"
//   "TIMESTAMP","RECORD","v"
//   "TS","RN","mm"
//   "","","Tot"
//   "2024-03-15 10:00:00",1,1
#include "connectors/csv/csv_sample.h"

#include <fmt/format.h>
#include <re2/re2.h>

#include <algorithm>
#include <array>
#include <map>
#include <set>

#include "connectors/csv/csv_record.h"
#include "connectors/kit/input_limits.h"
#include "connectors/kit/value_types.h"
#include "nostos/text.h"

namespace nostos {
namespace {

/// Those that are tried when none is set. An earlier one wins a tie.
constexpr std::array<char, 4> kUsualDelimiters{'\t', ';', '|', ','};
constexpr std::size_t kRecordsCompared = 2 * kMaxLinesAboveHeader;
constexpr std::size_t kMostUnitRows = 3;

std::string valueOf(std::string_view field) {
  std::string scratch;
  return std::string(trimmed(unquoted(field, scratch)));
}

bool matches(std::string_view text, const RE2& pattern) {
  return RE2::PartialMatch({text.data(), text.size()}, pattern);
}

}  // namespace

CsvSample::CsvSample(const Sample& sample, Options& options)
    : sample_(sample),
      text_(textOf(sample)),
      asReleased_(infersAsReleased(options)),
      csv_(CsvSettings::from(options, ValueReader::of(options))) {
  const auto isOpen = [&](const char* name) { return options.find(name) == nullptr && !asReleased_; };
  const bool guessesDelimiter = isOpen("delimiter");
  const bool guessesComments = isOpen("comment");
  if (guessesComments) csv_.comment = '#';
  if (guessesDelimiter && text_.starts_with('#') && text_.substr(0, 1000).find(kFieldsMark) != std::string_view::npos)
    csv_.delimiter = kSpaces;
  csv_.values.decimalComma = true;

  const std::array given{csv_.delimiter.value_or(',')};
  const std::span<const char> delimiters = csv_.delimiter ? std::span<const char>(given) : kUsualDelimiters;
  const std::vector<std::string> time = options.isGiven("time") ? options.texts("time") : std::vector<std::string>();
  findCommonestShape(delimiters);
  if (guessesDelimiter && (width_ == 1 || shareOfFullRows() < 0.5)) findAlignedShape();
  const bool isNamed =
      !time.empty() && !time[0].empty() && !isRunOfSpaces(*csv_.delimiter) && findByName(delimiters, time[0]);
  if (rows_.empty()) {
    throw DataError(fmt::format("{}:1: {}", sample.name,
                                sample.isAll ? "there is no line to take the columns from" : overlongProblem()));
  }
  if (!isNamed) findFirstFullRow();
  const std::size_t firstFull = first_;
  if (!isNamed && !asReleased_ && options.flag("header", true)) findHeaderRow();
  const bool namesTime = !asReleased_ && (isNamed || first_ != firstFull ||
                                          timeNameOf(valueOf(rows_[first_].fields[0])) == TimeName::Exact);
  csv_.header = options.flag("header", namesTime || holdsNames(rows_[first_]));

  if (csv_.header && isOpen("unnamed")) findUnnamedColumn();
  if (csv_.header && isOpen("unitRows")) findUnitRows();
  if (guessesComments) findComments();
  if (isOpen("trim")) findPadding();
  CsvRecord last;
  last.split(text_, rows_.back().place, *csv_.delimiter, true);
  end_ = last.next;
}

std::vector<CsvSample::Row> CsvSample::rowsBy(char delimiter) const {
  constexpr std::size_t kMostComments = 10'000;
  std::vector<Row> rows;
  std::size_t records = 0;
  CsvRecord record;
  for (std::size_t at = 0; at < text_.size() && records < kRecordsCompared && rows.size() < kMostComments;
       at = record.next) {
    const CsvRecord::State state = record.split(text_, at, delimiter, sample_.isAll);
    if (state == CsvRecord::State::Incomplete) break;
    if (state == CsvRecord::State::BadQuote) record.fields = {text_.substr(at, 0)};
    if (isBlank(text_.substr(at, record.end - at), delimiter)) continue;
    rows.push_back({at, record.fields, text_[at] == csv_.comment});
    records += rows.back().isComment ? 0 : 1;
  }
  // Where nearly every line begins so, as in a list of colours, those are values.
  if (records < 2 && rows.size() > 2 * records + 1 && (records == 0 || !rows[0].isComment)) {
    for (Row& row : rows) row.isComment = false;
  }
  return rows;
}

bool CsvSample::findByName(std::span<const char> delimiters, std::string_view name) {
  std::optional<Row> best;
  for (const char delimiter : delimiters) {
    std::vector<Row> rows = rowsBy(delimiter);
    const auto isIt = [&](std::string_view field) { return sameName(valueOf(field), name); };
    const auto row = std::ranges::find_if(
        rows, [&](const Row& each) { return !each.isComment && std::ranges::any_of(each.fields, isIt); });
    if (row == rows.end() || (best && row->place > best->place)) continue;
    if (best && row->place == best->place && row->fields.size() <= best->fields.size() && best->fields.size() > 1)
      continue;
    best = *row;
    if (delimiter != csv_.delimiter) width_ = row->fields.size();
    csv_.delimiter = delimiter;
    first_ = row - rows.begin();
    rows_ = std::move(rows);
  }
  return best.has_value();
}

void CsvSample::findCommonestShape(std::span<const char> delimiters) {
  char best = delimiters.back();
  std::size_t mostVotes = 0;
  for (const char delimiter : delimiters) {
    std::map<std::size_t, std::size_t, std::greater<>> votes;
    std::size_t seen = 0;
    for (const Row& row : rowsBy(delimiter)) {
      if (row.isComment) continue;
      ++votes[row.fields.size()];
      ++seen;
    }
    for (const auto& [fields, count] : votes) {
      if (fields == 1 || count <= mostVotes || (count < 2 && seen > 2)) continue;
      std::tie(best, width_, mostVotes) = std::tuple(delimiter, fields, count);
    }
  }
  csv_.delimiter = best;
  rows_ = rowsBy(best);
}

void CsvSample::findAlignedShape() {
  const auto lastOf = [](const std::vector<Row>& rows) {
    return std::find_if(rows.rbegin(), rows.rend(), [](const Row& row) { return !row.isComment; });
  };
  if (lastOf(rows_) == rows_.rend() || (width_ == 1 && holdsValues(0, 0) &&
                                        narrowestType(valueOf(lastOf(rows_)->fields[0]), csv_.values) != Type::String))
    return;
  const bool hasRuns = text_.substr(0, rows_.back().place + 200).find("  ") != std::string_view::npos;
  if (!hasRuns && extensionOf(sample_.name) == "csv") return;
  for (const char delimiter : {kSpaces, kAligned}) {
    CsvSample trial = *this;
    trial.width_ = 1;
    trial.findCommonestShape({&delimiter, 1});
    trial.findFirstFullRow();
    if (trial.width_ == 1 || trial.shareOfFullRows() < 0.7) continue;
    const Row& first = trial.rows_[trial.first_];
    const bool isHeaded =
        first.fields.size() == trial.width_ && trial.holdsNames(first) &&
        (trial.anyHoldsValues(trial.first_ + 1) || (delimiter == kAligned && extensionOf(sample_.name) != "log"));
    if (!isHeaded && !std::ranges::all_of(first.fields, [&](std::string_view field) { return isValue(field); }))
      continue;
    csv_.delimiter = delimiter;
    width_ = trial.width_;
    rows_ = std::move(trial.rows_);
    return;
  }
}

void CsvSample::findFirstFullRow() {
  for (std::size_t at = 0, titles = 0; at < rows_.size() && titles <= kMaxLinesAboveHeader; ++at) {
    const std::vector<std::string_view>& fields = rows_[at].fields;
    if (rows_[at].isComment) continue;
    ++titles;
    // A spreadsheet pads a title with empty fields, so most of a header's must be filled.
    const std::size_t filled =
        std::ranges::count_if(fields, [&](std::string_view field) { return !isBlank(field, *csv_.delimiter); });
    if (2 * filled < width_ || (filled < 2 && width_ > 1 && !fields[0].empty())) continue;
    const bool nextIsHeader = at + 1 < rows_.size() && rows_[at + 1].fields.size() == width_ &&
                              holdsNames(rows_[at + 1]) && anyHoldsValues(at + 2);
    if (!asReleased_ && fields.size() != width_ && nextIsHeader) continue;
    first_ = at;
    return;
  }
}

void CsvSample::findHeaderRow() {
  for (std::size_t at = first_; at < std::min(rows_.size(), first_ + kMaxLinesAboveHeader); ++at) {
    const Row& row = rows_[at];
    if (row.isComment || row.fields.size() + 1 < width_ || !holdsNames(row)) continue;
    for (std::size_t field = 0; field < row.fields.size(); ++field) {
      if (timeNameOf(valueOf(row.fields[field])) != TimeName::Exact || (at > first_ && !holdsValues(field, at + 1)))
        continue;
      first_ = at;
      return;
    }
  }
  // The last comment above rows of values may hold their names.
  if (first_ == 0 || !rows_[first_ - 1].isComment || holdsNames(rows_[first_])) return;
  const auto names = [&](const Row& row) {
    return row.isComment && holdsNames(row) && csv_.columnNames(row.fields, false).size() == width_;
  };
  if (width_ == 1 || !names(rows_[first_ - 1])) return;
  // Of two such comments at the very top the second holds units.
  first_ -= first_ == 2 && names(rows_[0]) && text_[1] != ' ' && text_[rows_[1].place + 1] != ' ' ? 2 : 1;
}

void CsvSample::findUnnamedColumn() {
  const std::vector<std::string_view>& names = rows_[first_].fields;
  if (names.size() + 1 != width_ || dataRow() >= rows_.size()) return;
  bool lastIsFilled = false;
  for (const Row& row : std::span(rows_).subspan(dataRow())) {
    if (!row.isComment && row.fields.size() == names.size()) return;
    lastIsFilled = lastIsFilled || (row.fields.size() == width_ && !valueOf(row.fields.back()).empty());
  }
  if (!lastIsFilled) return;
  // R and pandas leave out the name of the first column. A time that stands under its name shows the contrary.
  csv_.unnamed = CsvSettings::Unnamed::First;
  const std::vector<std::string_view>& values = rows_[dataRow()].fields;
  for (std::size_t field = 0; field < names.size() && values.size() == width_; ++field) {
    const auto isTime = [&](std::size_t at) {
      return looksLikeDate(valueOf(values[at])) || (isValue(values[at]) && valueOf(values[at]).size() > 8);
    };
    if (timeNameOf(valueOf(names[field])) != TimeName::No && isTime(field) && !isTime(field + 1))
      csv_.unnamed = CsvSettings::Unnamed::Last;
  }
}

void CsvSample::findUnitRows() {
  static const RE2 kUnit(R"(^[(\[].*[)\]]$|%|\xB0|\w/\w|^-{3,}$)", RE2::Latin1);
  const std::vector<std::string_view>& names = rows_[first_].fields;
  std::size_t count = 0;
  const auto hasNoValue = [&](const Row& row) {
    return !row.isComment && std::ranges::none_of(row.fields, [&](std::string_view field) {
      return isValue(field) && !csv_.values.isNullMarker(valueOf(field));
    });
  };
  while (count <= kMostUnitRows && dataRow() + count < rows_.size() && hasNoValue(rows_[dataRow() + count])) ++count;
  if (count == 0 || count > kMostUnitRows || dataRow() + count == rows_.size()) return;

  // A first row of text alone could also be a reading that failed, unless it lacks the time or looks like units.
  bool timeIsText = false;
  bool lacksTime = false;
  bool looksLikeUnits = false;
  bool isNamed = false;
  bool allHoldValues = true;
  std::set<std::string> texts;
  const std::vector<std::string_view>& units = rows_[dataRow()].fields;
  const std::vector<std::string_view>& values = rows_[dataRow() + count].fields;
  for (std::size_t field = 0; field < std::min({names.size(), units.size(), values.size()}); ++field) {
    const bool hasValues = holdsValues(field, dataRow() + count);
    const std::string unit = valueOf(units[field]);
    const bool isTime = looksLikeDate(valueOf(values[field])) || timeNameOf(valueOf(names[field])) == TimeName::Exact;
    const bool isMissing = unit.empty() || (csv_.values.isNullMarker(unit) && unit != "---");
    allHoldValues = allHoldValues && hasValues && !isMissing;
    timeIsText = timeIsText || (hasValues && isTime && !isMissing);
    lacksTime = lacksTime || (hasValues && isTime && field == 0);
    looksLikeUnits = looksLikeUnits || (hasValues && !isMissing && matches(unit, kUnit));
    isNamed = isNamed || (!hasValues && !isMissing && !matches(unit, kUnit));
    texts.insert(unit);
  }
  const bool repeatsOneWord = texts.size() == 1 && width_ > 1 && !looksLikeUnits && timeIsText;
  if (!repeatsOneWord && (timeIsText || ((lacksTime || looksLikeUnits) && !isNamed) || (allHoldValues && width_ > 1)))
    csv_.unitRows = count;
}

void CsvSample::findComments() {
  std::size_t comments = 0;
  std::size_t likeRows = 0;
  for (const Row& row : std::span(rows_).subspan(std::min(dataRow(), rows_.size()))) {
    const bool isMarked = text_[row.place] == '#';
    const bool isSpaced = text_.substr(row.place, 2) == "# ";
    comments += isMarked ? 1 : 0;
    likeRows += isMarked && !isSpaced && row.fields.size() == width_ ? 1 : 0;
  }
  // Among text such as `red` and `blue`, `#ff8000` is a value.
  // So is `#1001` among numbers that are no times.
  const auto beginsWithTime = [&] {
    return holdsValues(0, dataRow()) && (!csv_.header || timeNameOf(valueOf(rows_[first_].fields[0])) != TimeName::No ||
                                         looksLikeDate(valueOf(rows_.back().fields[0])));
  };
  const bool areValues = (likeRows > 0 && likeRows == comments && !beginsWithTime()) ||
                         (comments > 0 && std::ranges::none_of(rows_, &Row::isComment));
  const bool hasAny = text_.starts_with('#') ||
                      (text_.find("\n#", rows_.back().place) != std::string_view::npos && holdsValues(0, dataRow())) ||
                      std::ranges::any_of(rows_, &Row::isComment);
  static const RE2 kSpreadsheetError(R"(\n#(N/A|NA|NV|[A-Z/0]+[!?])[,;\t|\r\n])", RE2::Latin1);
  if (areValues || !hasAny || matches(text_, kSpreadsheetError)) csv_.comment.reset();
}

void CsvSample::findPadding() {
  std::size_t padded = 0;
  for (const Row& row : std::span(rows_).subspan(std::min(dataRow(), rows_.size()))) {
    for (std::size_t field = 1; field < row.fields.size() && !row.isComment; ++field) {
      if (row.fields[field].empty()) continue;
      if (row.fields[field][0] != ' ') return;
      ++padded;
    }
  }
  csv_.trims = padded > 0 && !isRunOfSpaces(*csv_.delimiter);
}

bool CsvSample::isValue(std::string_view field) const {
  const std::string text = valueOf(field);
  if (text.empty()) return false;
  if (narrowestType(text, csv_.values) != Type::String || csv_.values.real(text)) return true;
  constexpr std::size_t kLongestDate = 40;
  return !asReleased_ && (csv_.values.isNullMarker(text) || (text.size() <= kLongestDate && looksLikeDate(text) &&
                                                             text.find_first_of("[]()") == std::string::npos));
}

bool CsvSample::holdsNames(const Row& row) const {
  static const RE2 kClock(R"(\d:\d\d:\d\d)", RE2::Latin1);
  return std::ranges::none_of(row.fields, [&](std::string_view field) {
    const std::string text = valueOf(field);
    // A name may mention an offset, as in `Time, GMT+01:00`.
    const bool isOffset = text.find("GMT") != std::string::npos || text.find("UTC") != std::string::npos;
    if (!asReleased_ && timeNameOf(text) != TimeName::No && isOffset) return false;
    return (isValue(field) && !csv_.values.isNullMarker(text)) || (!asReleased_ && matches(text, kClock));
  });
}

bool CsvSample::holdsValues(std::size_t field, std::size_t from) const {
  constexpr std::size_t kRowsAsked = 30;
  std::size_t values = 0;
  std::size_t others = 0;
  for (std::size_t at = from; at < rows_.size() && values + others < kRowsAsked; ++at) {
    const Row& row = rows_[at];
    if (row.isComment || field >= row.fields.size() || isBlank(row.fields[field], *csv_.delimiter)) continue;
    // Rows of units may come first, and a total last.
    const bool isExcused = (values == 0 && at < from + kMostUnitRows) || at + 1 == rows_.size();
    if (isValue(row.fields[field])) {
      ++values;
    } else if (!isExcused) {
      ++others;
    }
  }
  return values > 9 * others;
}

bool CsvSample::anyHoldsValues(std::size_t from) const {
  for (std::size_t field = 0; field < width_; ++field) {
    if (holdsValues(field, from)) return true;
  }
  return false;
}

double CsvSample::shareOfFullRows() const {
  double full = 0;
  double all = 0;
  for (const Row& row : std::span(rows_).subspan(std::min(first_, rows_.size()))) {
    all += row.isComment ? 0 : 1;
    full += !row.isComment && row.fields.size() == width_ ? 1 : 0;
  }
  return all > 0 ? full / all : 1;
}

std::vector<std::string> CsvSample::names() const {
  if (csv_.header) return csv_.columnNames(rows_[first_].fields, true);
  std::vector<std::string> names(rows_[first_].fields.size());
  for (std::size_t i = 0; i < names.size(); ++i) names[i] = fmt::format("c{}", i + 1);
  return names;
}

std::size_t CsvSample::line() const { return std::ranges::count(text_.substr(0, rows_[first_].place), '\n') + 1; }

bool CsvSample::isPlainLog() const {
  // Python's logging writes milliseconds after a comma.
  static const RE2 kCommaInTime(R"(^[^,\n]*\d:\d\d:\d\d,\d{3}[ \]])", RE2::Latin1);
  const std::string extension = extensionOf(sample_.name);
  if (extension == "csv" || extension == "tsv") return false;
  if (matches(text_.substr(rows_[first_].place, 200), kCommaInTime)) return true;
  const bool isRegular = shareOfFullRows() >= 0.5;
  const std::string first = valueOf(rows_[first_].fields[0]);
  // A line of a log may be short enough to pass for a time.
  const bool isSentence = width_ == 1 && !csv_.header && narrowestType(first, csv_.values) == Type::String &&
                          std::ranges::count_if(first, [](char c) { return c >= 'a' && c <= 'z'; }) > 2;
  const std::string last = valueOf(rows_.back().fields[0]);
  const bool isMoreThanTime =
      width_ == 1 && looksLikeDate(last) && last.find(' ') != std::string::npos && !TimeReader::hasCommonSpelling(last);
  if (isMoreThanTime && (extension == "log" || first.find(' ') != std::string::npos)) return true;
  if (isRegular && anyHoldsValues(dataRow()) && !isSentence) return false;
  if (extension == "log" || !csv_.header || !isRegular) return true;
  return width_ == 1 && first.find(' ') != std::string::npos;
}

}  // namespace nostos
