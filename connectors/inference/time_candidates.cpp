#include "connectors/inference/time_candidates.h"

#include <fmt/format.h>
#include <re2/re2.h>

#include <cmath>

#include "connectors/inference/spellings.h"
#include "connectors/kit/value_types.h"
#include "connectors/values/date_format.h"
#include "nostos/text.h"

namespace nostos {
namespace {

/// A candidate before its values have been read.
struct Trial {
  TimeCandidate candidate;
  std::vector<Spelling> spellings{};
};

bool fitsWell(const Course& course) {
  return course.misfits < course.values && course.misfits <= std::max<std::size_t>(2, course.values / 100);
}

class CourseMeter {
 public:
  void add(std::size_t file, long double value) {
    if (course.values++ == 0) course.first = static_cast<double>(last_ = value);
    course.rises += file == file_ && value > last_ ? 1 : 0;
    course.falls += file == file_ && value < last_ ? 1 : 0;
    course.moves = course.moves || value != last_;
    last_ = value;
    file_ = file;
  }

  Course course;

 private:
  long double last_ = 0;
  std::size_t file_ = SIZE_MAX;
};

Course courseOfNumbers(const std::vector<Stretch>& stretches, std::size_t position) {
  CourseMeter meter;
  for (const Stretch& stretch : stretches) {
    const Column& column = stretch.columns[position];
    for (std::size_t row = 0; row < stretch.rows; ++row) {
      if (column.isNull(row) || (column.type == Type::Double && std::isnan(column.real(row)))) {
        ++meter.course.missing;
      } else if (column.type == Type::Double) {
        meter.add(stretch.file, column.real(row));
      } else {
        meter.add(stretch.file, column.integer(row));
      }
    }
  }
  return meter.course;
}

void appendTextOf(const Column& column, std::size_t row, std::string& out) {
  if (column.isNull(row)) return;
  if (column.type == Type::String) {
    out += trimmed(column.text(row));
  } else {
    out += fmt::format_int(column.integer(row)).c_str();
  }
}

/// It gives up once the pattern plainly does not fit.
Course courseOfTexts(const std::vector<Stretch>& stretches, const TimeCandidate& candidate, const Literal& pattern) {
  const std::optional<DateFormat> format =
      pattern.asString().empty() ? std::nullopt : std::optional(DateFormat(pattern));
  CourseMeter meter;
  Course& course = meter.course;
  std::string text;
  for (const Stretch& stretch : stretches) {
    for (std::size_t row = 0; row < stretch.rows && course.misfits < 100 + course.values / 50; ++row) {
      text.clear();
      if (candidate.dateColumn) appendTextOf(stretch.columns[*candidate.dateColumn], row, text);
      if (!text.empty()) text += ' ';
      appendTextOf(stretch.columns[candidate.column], row, text);
      const std::optional<WallTime> wall = format ? format->parse(text) : parseIsoWallTime(text);
      const std::optional<Time> time =
          wall ? instantOf(wall->seconds - wall->offset.value_or(0), wall->nanoseconds) : std::nullopt;
      if (time) {
        meter.add(stretch.file, *time);
        course.digest = course.digest * 1'000'003 + static_cast<std::uint64_t>(*time);
      } else {
        ++(text.empty() ? course.missing : course.misfits);
      }
    }
  }
  return course;
}

bool isClock(const std::string& text, const std::string& name) {
  static const RE2 kWithoutColons(R"(\d\d?[.-]\d\d[.-]\d\d|([01]\d|2[0-3])[0-5]\d([0-5]\d)?)", RE2::Latin1);
  static const RE2 kClock(R"((?i)\d\d?:\d\d(:\d\d([.,]\d+)?)?([^a-z0-9]{0,3}[ap]m)? ?(z|utc|[+-]\d\d:?\d\d)?)",
                          RE2::Latin1);
  return RE2::FullMatch(text, kClock) || (timeNameOf(name) == TimeName::Exact && RE2::FullMatch(text, kWithoutColons));
}

/// Digits such as 20240315100000 with a year that a log may have.
bool isCompactDate(const std::string& text) {
  return (text.starts_with("19") || text.starts_with("20")) && !spellingsOf(text).empty();
}

class Trials {
 public:
  explicit Trials(const TimeSearch& search) : search_(search), given_(search.options.find("dateFormat")) {}

  std::vector<Trial> of(const std::vector<std::size_t>& wanted) const {
    if (wanted.size() == 2) return {pair(wanted[0], wanted[1])};
    std::vector<Trial> trials;
    for (std::size_t column = 0; column < search_.schema.size(); ++column) {
      if (!wanted.empty() && column != wanted[0]) continue;
      const std::optional<std::size_t> date = wanted.empty() ? dateFor(column) : std::nullopt;
      const Field& field = search_.schema[column];
      // Digits may be a time of day, as in 1030, or a count.
      if (date && isNumeric(field.type)) trials.push_back(pair(*date, column));
      Trial trial = date && !isNumeric(field.type) ? pair(*date, column) : single(column);
      const bool mayCount = isNumeric(field.type) && (!wanted.empty() || timeNameOf(field.name) != TimeName::No);
      trial.candidate.isNumber = mayCount && given_ == nullptr;
      if (!trial.spellings.empty() || trial.candidate.isNumber || field.type == Type::Timestamp)
        trials.push_back(std::move(trial));
    }
    return trials;
  }

 private:
  std::vector<std::string> examples(std::size_t column) const {
    return search_.survey != nullptr ? search_.survey->examples(column) : std::vector<std::string>();
  }

  std::vector<Spelling> spellingsFor(const std::vector<std::string>& texts) const {
    if (given_ != nullptr) return {{{given_->asString()}}};
    for (const std::string& text : texts) {
      if (std::vector<Spelling> spellings = spellingsOf(text); !spellings.empty()) return spellings;
    }
    return {};
  }

  Trial single(std::size_t column) const {
    const Field& field = search_.schema[column];
    const std::vector<std::string> texts = examples(column);
    const bool isNamed = timeNameOf(field.name) != TimeName::No || search_.options.isGiven("time");
    // Where the plan's pattern fits every value the column is a Timestamp, and otherwise it takes a name to try it.
    const bool isSpelt = given_ != nullptr ? (field.type == Type::Timestamp && search_.format.isText) ||
                                                 (field.type == Type::String && isNamed)
                                           : field.type == Type::String || (field.type == Type::Long && isNamed &&
                                                                            !texts.empty() && isCompactDate(texts[0]));
    return {{column}, isSpelt ? spellingsFor(texts) : std::vector<Spelling>()};
  }

  Trial pair(std::size_t date, std::size_t clock) const {
    std::vector<std::string> texts = examples(date);
    const std::vector<std::string> clocks = examples(clock);
    for (std::string& text : texts) text += " " + (clocks.empty() ? "" : clocks.back());
    return {{clock, date}, spellingsFor(texts)};
  }

  /// The nearest column of dates, if this one holds times of day.
  std::optional<std::size_t> dateFor(std::size_t clock) const {
    static const RE2 kLength("(?i)durat|elaps|length|lap|pace|uptime|total|dauer", RE2::Latin1);
    const std::vector<std::string> clocks = examples(clock);
    const std::string& name = search_.schema[clock].name;
    if (clocks.empty() || !isClock(clocks.back(), name) || RE2::PartialMatch(name, kLength)) return std::nullopt;
    const auto holdsDates = [&](std::size_t column) {
      const std::vector<std::string> texts =
          column < search_.schema.size() ? examples(column) : std::vector<std::string>();
      if (texts.empty() || texts[0].find(':') != std::string::npos || search_.schema[column].type == Type::Double)
        return false;
      return (search_.schema[column].type != Type::Long || isCompactDate(texts[0])) &&
             !spellingsOf(texts[0] + " 10:00").empty();
    };
    const std::size_t reach = timeNameOf(name) != TimeName::No ? search_.schema.size() : 1;
    for (std::size_t distance = 1; distance <= std::min<std::size_t>(reach, 16); ++distance) {
      for (const std::size_t column : {clock - distance, clock + distance}) {
        if (holdsDates(column)) return column;
      }
    }
    return std::nullopt;
  }

  const TimeSearch& search_;
  const Literal* given_;
};

/// Keeps the spellings that the fewest values fail. False if none fits.
bool chooseSpelling(Trial& trial, const std::vector<Stretch>& stretches, const TimeSearch& search) {
  TimeCandidate& candidate = trial.candidate;
  std::optional<Course> best;
  for (const Spelling& spelling : trial.spellings) {
    std::optional<Course> course;
    std::string chosen;
    for (const std::string& pattern : spelling.patterns) {
      const Course tried = courseOfTexts(stretches, candidate, search.options.literal(pattern));
      if (fitsWell(tried) && (!course || tried.misfits < course->misfits))
        std::tie(course, chosen) = std::pair(tried, pattern);
      if (course && course->misfits == 0) break;
    }
    if (!course || (best && course->misfits > best->misfits)) continue;
    if (!best || course->misfits < best->misfits) {
      best = course;
      candidate.patterns = {chosen};
    } else if (!spelling.isRare && !(course->digest == best->digest && search.samples.isAll && search.samples.ends)) {
      candidate.patterns.push_back(chosen);
    }
  }
  if (!best) return false;
  std::erase(candidate.patterns, "");
  candidate.course = *best;
  candidate.isNumber = false;
  return true;
}

}  // namespace

std::vector<TimeCandidate> TimeSearch::candidates(const std::vector<std::size_t>& wanted) const {
  std::vector<Trial> trials = Trials(*this).of(wanted);
  if (trials.empty()) return {};
  Schema asRead = schema;
  ColumnSet used(schema.size());
  for (const Trial& trial : trials) {
    for (const std::size_t column :
         {trial.candidate.column, trial.candidate.dateColumn.value_or(trial.candidate.column)}) {
      used[column] = true;
      if (!trial.spellings.empty() && asRead[column].type != Type::Long) asRead[column].type = Type::String;
    }
  }
  const std::vector<Stretch> stretches = readStretches(samples, format, options, asRead, used);

  std::vector<TimeCandidate> found;
  for (Trial& trial : trials) {
    TimeCandidate& candidate = trial.candidate;
    const bool isNative = asRead[candidate.column].type == Type::Timestamp || candidate.isNumber;
    // A column of dates is read as text for the pair that it may be part of, and may still count on its own.
    if (trial.spellings.empty() && !isNative) trial.spellings = {{{""}}};
    if (!chooseSpelling(trial, stretches, *this)) {
      if (!isNative) continue;
      candidate.course = courseOfNumbers(stretches, candidate.column);
    }
    found.push_back(std::move(candidate));
  }
  return found;
}

}  // namespace nostos
