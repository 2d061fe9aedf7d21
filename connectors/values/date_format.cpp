#include "connectors/values/date_format.h"

#include <absl/strings/ascii.h>

#include <algorithm>
#include <array>
#include <charconv>
#include <chrono>
#include <span>

#include "nostos/text.h"

namespace nostos {
namespace {

using Part = DateFormat::Part;

constexpr std::array<std::string_view, 12> kMonthNames{"january",   "february", "march",    "april",
                                                       "may",       "june",     "july",     "august",
                                                       "september", "october",  "november", "december"};
constexpr std::array<std::string_view, 7> kWeekdayNames{"monday", "tuesday",  "wednesday", "thursday",
                                                        "friday", "saturday", "sunday"};

/// The text that is left, and the parts that were read. An optional section that fails goes back to a copy.
struct DateScan {
  std::string_view rest;
  int year = DateFormat::kNoYear;
  int month = 0;
  int day = 0;
  int dayOfYear = 0;
  int hour = 0;
  int minute = 0;
  int second = 0;
  bool afternoon = false;
  std::int64_t nanoseconds = 0;
  std::optional<std::int64_t> offset{};
  std::optional<std::int64_t> epochSeconds{};

  bool atDigit() const { return !rest.empty() && rest[0] >= '0' && rest[0] <= '9'; }

  bool take(char character) {
    if (rest.empty() || rest[0] != character) return false;
    rest.remove_prefix(1);
    return true;
  }

  bool takeWord(std::string_view word) {
    if (!sameName(rest.substr(0, word.size()), word)) return false;
    rest.remove_prefix(word.size());
    return true;
  }

  void skipSpaces() {
    // Some locales put a no-break space, or a narrow one, before AM and PM.
    while (take(' ') || take('\t') ||
           (!rest.empty() && (rest[0] & 0x80) != 0 && (takeWord("\u00a0") || takeWord("\u202f")))) {
    }
  }

  bool number(int leastDigits, int mostDigits, int least, int most, int& value) {
    int count = 0;
    for (value = 0; count < mostDigits && atDigit(); ++count, rest.remove_prefix(1))
      value = value * 10 + (rest[0] - '0');
    return count >= leastDigits && value >= least && value <= most;
  }

  /// In full or by its first three letters. The first one is 1.
  bool name(std::span<const std::string_view> names, int& value) {
    for (std::size_t i = 0; i < names.size(); ++i) {
      value = static_cast<int>(i + 1);
      if (!takeWord(names[i].substr(0, 3))) continue;
      takeWord(names[i].substr(3));
      return true;
    }
    return false;
  }

  bool shortYear() {
    if (!number(1, 2, 0, 99, year)) return false;
    year += year < 69 ? 2000 : 1900;
    return true;
  }

  void fraction() {
    nanoseconds = 0;
    for (std::int64_t scale = kSecond / 10; atDigit(); scale /= 10, rest.remove_prefix(1))
      nanoseconds += (rest[0] - '0') * scale;
  }

  bool zoneOffset() {
    offset = 0;
    if (take('Z') || take('z')) return true;
    const bool isNamed = takeWord("UTC") || takeWord("GMT");
    const bool west = take('-');
    if (!west && !take('+')) return isNamed;
    int hours = 0;
    int minutes = 0;
    if (!number(2, 2, 0, 23, hours) || ((take(':') || atDigit()) && !number(2, 2, 0, 59, minutes))) return false;
    offset = (west ? -60 : 60) * (hours * 60 + minutes);
    return true;
  }

  bool epoch() {
    const auto [end, error] = std::from_chars(rest.data(), rest.data() + rest.size(), epochSeconds.emplace());
    rest.remove_prefix(end - rest.data());
    return error == std::errc{};
  }

  bool read(const DateFormat::Step& step) {
    int ignored = 0;
    switch (step.part) {
      case Part::Spaces: skipSpaces(); return true;
      case Part::Year: return number(4, 4, 0, 9999, year);
      case Part::ShortYear: return shortYear();
      case Part::Month: return number(1, 2, 1, 12, month);
      case Part::MonthName: return name(kMonthNames, month);
      case Part::Day: return number(1, 2, 1, 31, day);
      case Part::DayOfYear: return number(1, 3, 1, 366, dayOfYear);
      case Part::Weekday: return name(kWeekdayNames, ignored);
      case Part::Ignored: return number(1, 2, 0, 53, ignored);
      case Part::Hour: return number(1, 2, 0, 23, hour);
      case Part::Hour12: return number(1, 2, 1, 12, hour) && (hour %= 12) >= 0;
      case Part::AmPm: afternoon = takeWord("PM"); return afternoon || takeWord("AM");
      case Part::Minute: return number(1, 2, 0, 59, minute);
      case Part::Second: return number(1, 2, 0, 60, second);
      case Part::Fraction: fraction(); return true;
      case Part::Offset: return zoneOffset();
      case Part::EpochSeconds: return epoch();
      default: return take(step.character);
    }
  }

  /// What stands in brackets is optional, unless the text has the brackets too, as many logs do.
  bool readAll(std::span<const DateFormat::Step> steps, std::size_t from, std::size_t to) {
    for (std::size_t at = from; at < to; ++at) {
      if (steps[at].part != Part::Open) {
        if (!read(steps[at])) return false;
        continue;
      }
      const std::size_t close = steps[at].close;
      const DateScan before = *this;
      const bool isLiteral = take('[');
      if (!readAll(steps, at + 1, isLiteral ? close + 1 : close)) *this = before;
      at = close;
    }
    return true;
  }

  std::optional<WallTime> wallTime() const {
    if (epochSeconds) return WallTime{*epochSeconds, nanoseconds, 0};
    const bool countsDays = month == 0 && dayOfYear > 0;
    const auto date = std::chrono::year(year) / (countsDays ? 1 : month) / (countsDays ? 1 : day);
    if (!date.ok() || (dayOfYear == 366 && !date.year().is_leap())) return std::nullopt;
    const std::int64_t days = std::chrono::sys_days(date).time_since_epoch().count() + (countsDays ? dayOfYear - 1 : 0);
    const std::int64_t hours = days * 24 + hour + (afternoon ? 12 : 0);
    return WallTime{(hours * 60 + minute) * 60 + second, second == 60 ? 0 : nanoseconds, offset};
  }
};

}  // namespace

DateFormat::DateFormat(const Literal& pattern) : pattern_(pattern.asString()), steps_(stepsOfPattern(pattern)) {
  // Each of these would parse, and give another time than the one meant.
  const bool hasDay = ((has(Part::Month) || has(Part::MonthName)) && has(Part::Day)) || has(Part::DayOfYear);
  if (!hasDay && !has(Part::EpochSeconds)) pattern.fail("dateFormat needs a year (yyyy), a month (MM) and a day (dd)");
  if (has(Part::Hour12) != has(Part::AmPm))
    pattern.fail("dateFormat needs HH for hours to 23, or hh with a for AM and PM");
  for (std::size_t at = 2; at < steps_.size(); ++at) {
    const bool followsHour = steps_[at - 2].part == Part::Hour || steps_[at - 2].part == Part::Hour12;
    if (steps_[at].part == Part::Month && steps_[at - 1].character == ':' && followsHour)
      pattern.fail("dateFormat has mm for minutes; MM is the month");
  }
}

bool DateFormat::has(Part part) const { return std::ranges::count(steps_, part, &Step::part) > 0; }

std::optional<WallTime> DateFormat::parse(std::string_view text) const {
  DateScan scan{text};
  scan.skipSpaces();
  if (!scan.readAll(steps_, 0, steps_.size())) return std::nullopt;
  scan.skipSpaces();
  return scan.rest.empty() ? scan.wallTime() : std::nullopt;
}

bool DateFormat::begins(std::string_view text) const { return DateScan{text}.readAll(steps_, 0, steps_.size()); }

}  // namespace nostos
