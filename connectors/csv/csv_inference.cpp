#include "connectors/csv/csv_inference.h"

#include <fmt/format.h>

#include <algorithm>
#include <map>
#include <set>

#include "connectors/csv/csv_record.h"
#include "connectors/input_limits.h"
#include "operators/catalogue/names.h"
#include "operators/text/printable.h"

namespace nostos {

using Fields = std::vector<std::string_view>;

template <class Visit>
void CsvSample::forEachRecord(std::size_t from, char delimiter, Visit visit) const {
  const std::string_view text = sample_.text();
  for (CsvRecord record; from < text.size(); from = record.next) {
    const CsvRecord::State state = record.split(text, from, delimiter, sample_.isAll);
    if (state == CsvRecord::State::Incomplete) return;
    if (state == CsvRecord::State::BadQuote) record.fields = {""};
    if (!isBlank(text.substr(from, record.end - from), delimiter) && !visit(record.fields, from)) return;
  }
}

CsvSample::CsvSample(const Sample& sample, std::optional<char> delimiter, std::string_view timeColumn)
    : sample_(sample) {
  const Opening opening = openText(sample.text(), true).value();
  if (!opening.problem.empty()) throw DataError(fmt::format("{}:1: {}", sample.name, opening.problem));
  first_ = opening.bytes;
  std::span<const char> delimiters = kUsualDelimiters;
  if (delimiter) delimiters = {&*delimiter, 1};
  delimiter_ = delimiters.back();
  if (timeColumn.empty() || !findTimeColumn(delimiters, timeColumn)) findCommonestShape(delimiters);
  if (records(1).empty()) {
    throw DataError(fmt::format("{}:1: {}", sample.name,
                                sample.isAll ? "there is no line to take the columns from" : overlongProblem()));
  }
}

bool CsvSample::findTimeColumn(std::span<const char> delimiters, std::string_view name) {
  std::optional<std::pair<std::size_t, char>> best;
  std::size_t bestFields = 0;
  std::string scratch;
  for (const char delimiter : delimiters) {
    std::size_t seen = 0;
    forEachRecord(first_, delimiter, [&](const Fields& fields, std::size_t place) {
      const auto isIt = [&](std::string_view field) { return sameName(trimmed(unquoted(field, scratch)), name); };
      if (std::ranges::none_of(fields, isIt)) return ++seen <= kMaxLinesAboveHeader;
      if (!best || place < best->first || (place == best->first && (fields.size() > bestFields || bestFields == 1))) {
        best = {place, delimiter};
        bestFields = fields.size();
      }
      return false;
    });
  }
  if (best) std::tie(first_, delimiter_) = *best;
  return best.has_value();
}

void CsvSample::findCommonestShape(std::span<const char> delimiters) {
  constexpr std::size_t kRecordsCompared = 2 * kMaxLinesAboveHeader;
  std::size_t width = 1;
  std::size_t mostVotes = 0;
  for (const char delimiter : delimiters) {
    std::map<std::size_t, std::size_t, std::greater<>> votes;
    std::size_t seen = 0;
    forEachRecord(first_, delimiter, [&](const Fields& fields, std::size_t) {
      ++votes[fields.size()];
      return ++seen < kRecordsCompared;
    });
    for (const auto& [fields, count] : votes) {
      if (fields == 1 || count <= mostVotes || (count < 2 && seen > 2)) continue;
      std::tie(delimiter_, width, mostVotes) = std::tuple(delimiter, fields, count);
    }
  }
  // A spreadsheet pads a title with empty fields, so most of a header's must be filled.
  std::size_t seen = 0;
  forEachRecord(first_, delimiter_, [&](const Fields& fields, std::size_t place) {
    const std::size_t filled =
        std::ranges::count_if(fields, [&](std::string_view f) { return !isBlank(f, delimiter_); });
    if (2 * filled < width || (filled < 2 && width > 1 && !fields[0].empty())) return ++seen <= kMaxLinesAboveHeader;
    first_ = place;
    return false;
  });
}

std::vector<std::vector<std::string>> CsvSample::records(std::size_t most) const {
  std::vector<std::vector<std::string>> found;
  std::string scratch;
  forEachRecord(first_, delimiter_, [&](const Fields& fields, std::size_t) {
    found.emplace_back();
    for (const std::string_view field : fields) found.back().emplace_back(unquoted(field, scratch));
    return found.size() < most;
  });
  return found;
}

bool CsvSample::seemsToHaveHeader(const ValueReader& values) const {
  const std::vector<std::string> first = records(1)[0];
  return std::ranges::all_of(first, [&](const std::string& name) {
    TypeGuess guess;
    guess.see(name, values);
    return guess.type() == Type::String && !values.real(trimmed(name));
  });
}

Schema CsvSample::schema(bool header, const ValueReader& values) const {
  const std::vector<std::string> names = records(1)[0];
  const auto fail = [&](const std::string& cause) {
    const auto line = std::ranges::count(sample_.text().substr(0, first_), '\n') + 1;
    throw DataError(fmt::format("{}:{}: {}", sample_.name, line, cause));
  };
  if (names.size() > kMaxColumns) fail(fmt::format("there are more than {} columns", kMaxColumns));
  std::vector<TypeGuess> guesses(names.size());
  std::string scratch;
  forEachRecord(first_, delimiter_, [&](const Fields& fields, std::size_t place) {
    if (header && place == first_) return true;
    for (std::size_t i = 0; i < std::min(fields.size(), guesses.size()); ++i) {
      guesses[i].see(unquoted(fields[i], scratch), values);
    }
    return true;
  });
  Schema schema;
  std::set<std::string> seen;
  for (std::size_t i = 0; i < names.size(); ++i) {
    std::string name = header ? std::string(trimmed(names[i])) : fmt::format("c{}", i + 1);
    if (name.empty()) continue;
    if (!isUtf8(name)) fail(fmt::format("the name '{}' is not UTF-8 text; set encoding", excerpt(name)));
    if (!seen.insert(lowerCase(name)).second) {
      fail(fmt::format("the header has '{}' twice; declare a schema, with readFirstLine=false in place of header",
                       excerpt(name)));
    }
    schema.push_back({std::move(name), guesses[i].type()});
  }
  return schema;
}

}  // namespace nostos
