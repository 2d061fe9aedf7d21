#include "nostos/values.h"

#include <fmt/format.h>

#include <algorithm>
#include <array>
#include <charconv>
#include <map>

#include "connectors/inference/spellings.h"
#include "connectors/kit/number_text.h"
#include "connectors/kit/text_input.h"
#include "connectors/values/date_format.h"
#include "nostos/options.h"
#include "operators/catalogue/durations.h"
#include "operators/text/time_zone.h"

namespace nostos {
namespace {

constexpr const char* kInRange = "a time in the years 1684 to 2255";

std::nullopt_t outOfRange(Duration unit, Mismatch& mismatch) {
  mismatch = {kInRange, fmt::format("numbers count in units of {}, so set baseTimeUnit", durationText(unit))};
  return std::nullopt;
}

absl::CivilSecond civilOf(Time time) { return absl::CivilSecond(1970) + floorDivide(time, kSecond); }

/// Takes rows out again, each as a malformed record.
void rejectRows(Decoded& decoded, const std::map<std::size_t, std::string>& problems) {
  std::vector<MalformedRecord> known = std::exchange(decoded.malformed, {});
  Selection kept;
  auto next = known.begin();
  for (std::uint32_t row = 0; row <= decoded.rows; ++row) {
    for (; next != known.end() && next->rowsBefore == row; ++next)
      decoded.malformed.emplace_back(std::move(*next)).rowsBefore = kept.size();
    if (const auto problem = problems.find(row); problem != problems.end()) {
      decoded.malformed.push_back({kept.size(), kept.size() + decoded.malformed.size(), "", problem->second});
      if (decoded.stopped()) break;
    } else if (row < decoded.rows) {
      kept.push_back(row);
    }
  }
  for (Column& column : decoded.columns) {
    const Column all = std::exchange(column, Column(column.type));
    if (all.size() > 0) column.appendRows(all, kept);
  }
  decoded.rows = kept.size();
}

}  // namespace

struct TimeReader::Calendar {
  enum class Repeated : std::uint8_t { Fail, Earlier, Later, InOrder };

  std::optional<Time> fromWallTime(const WallTime& wall, Mismatch& mismatch) const;
  /// The year of a start that was read without one. After Dec 31, Jan 1 is in the next year, and a Dec 31 that comes
  /// just after that is in the old one again.
  std::int64_t yearAfter(Time latest, Time yearless) const;
  std::optional<Time> inYear(std::int64_t wanted, Time yearless, Mismatch& mismatch) const;
  void placeInYears(Decoded& rows, Time latest, bool ordered) const;

  std::optional<DateFormat> format;
  std::optional<absl::TimeZone> zone;
  Repeated repeated = Repeated::Fail;
  /// That of the first row, if the format has none.
  std::optional<std::int64_t> year;
};

TimeReader::TimeReader(Options& options) : unit_(options.unit()) {
  const auto calendar = std::make_shared<Calendar>();
  if (const Literal* pattern = options.find("dateFormat")) {
    const DateFormat& format = calendar->format.emplace(*pattern);
    if (!format.hasYear() && (!options.isGiven("year") || format.has(DateFormat::Part::Offset)))
      pattern->fail("dateFormat needs a year (yyyy); for local times without one, set the first row's as in year=2024");
    if (!format.hasYear()) calendar->year = options.integer("year", 0, 1700, 2200);
  }
  if (const Literal* name = options.find("timezone")) {
    calendar->zone = zoneNamed(*name);
    calendar->repeated =
        static_cast<Calendar::Repeated>(options.choice("repeatedTime", {"fail", "earlier", "later", "inOrder"}));
  }
  hasDateFormat_ = calendar->format.has_value();
  if (calendar->format || calendar->zone) calendar_ = calendar;
}

bool TimeReader::fitsDateFormat(std::string_view text) const {
  return hasDateFormat_ && calendar_->format->parse(text);
}

bool TimeReader::hasCommonSpelling(std::string_view text) { return !spellingsOf(text).empty(); }

std::optional<Time> TimeReader::midnightOf(std::string_view text) const {
  constexpr std::int64_t kSecondsInDay = kDay / kSecond;
  const std::optional<WallTime> wall = hasDateFormat_ ? calendar_->format->parse(text) : parseIsoWallTime(text);
  if (!wall) return std::nullopt;
  const std::int64_t seconds = floorDivide(wall->seconds, kSecondsInDay) * kSecondsInDay;
  Mismatch ignored;
  return calendar_ && !calendar_->year ? calendar_->fromWallTime({seconds, 0}, ignored) : instantOf(seconds, 0);
}

std::optional<Time> TimeReader::fromCount(std::int64_t count, Mismatch& mismatch) const {
  Time time = 0;
  if (__builtin_mul_overflow(count, unit_, &time) || !isInstant(time)) return outOfRange(unit_, mismatch);
  return time;
}

std::optional<Time> TimeReader::fromReal(double count, Mismatch& mismatch) const {
  // The shortest digits are what the sender meant: 0.1 seconds and not 0.09999999999.
  std::array<char, 400> digits;
  const char* end = std::to_chars(digits.begin(), digits.end(), count, std::chars_format::fixed).ptr;
  const std::optional<DecimalText> number = splitDecimal({digits.cbegin(), end});
  const std::optional<Time> time = number ? number->times(unit_) : std::nullopt;
  return time && isInstant(*time) ? time : outOfRange(unit_, mismatch);
}

std::optional<Time> TimeReader::fromText(std::string_view text, Mismatch& mismatch) const {
  if (hasDateFormat_) {
    if (const std::optional<WallTime> wall = calendar_->format->parse(text))
      return calendar_->year ? instantOf(wall->seconds, wall->nanoseconds) : calendar_->fromWallTime(*wall, mismatch);
    mismatch = {fmt::format("a time in the dateFormat '{}'", calendar_->format->pattern())};
    return std::nullopt;
  }
  if (const std::optional<DecimalText> number = splitDecimal(text)) {
    if (unit_ == kMillisecond && number->whole.size() == 5 && number->fraction.size() > 6) {
      mismatch = {"milliseconds in whole nanoseconds",
                  "if these are a spreadsheet's days, save them as dates; otherwise set baseTimeUnit"};
      return std::nullopt;
    }
    const std::optional<Time> time = number->times(unit_);
    return time && isInstant(*time) ? time : outOfRange(unit_, mismatch);
  }
  static const Calendar kUtc;
  if (const std::optional<WallTime> wall = parseIsoWallTime(text))
    return (calendar_ ? *calendar_ : kUtc).fromWallTime(*wall, mismatch);
  mismatch = {"a number or an ISO 8601 time", "set dateFormat for another spelling, such as 'dd/MM/yyyy HH:mm:ss'"};
  if (text.find_first_of("0123456789") == std::string_view::npos)
    mismatch.hint = "no dateFormat can read that, and onError='skip' drops such rows";
  return std::nullopt;
}

std::optional<Time> TimeReader::Calendar::fromWallTime(const WallTime& wall, Mismatch& mismatch) const {
  std::int64_t seconds = wall.seconds - wall.offset.value_or(0);
  if (zone && !wall.offset) {
    const absl::TimeZone::TimeInfo local = zone->At(absl::CivilSecond(1970) + wall.seconds);
    if (local.kind == absl::TimeZone::TimeInfo::SKIPPED) {
      mismatch = {fmt::format("a time that exists in {}", zone->name()), "the clocks skipped it, so check timezone"};
      return std::nullopt;
    }
    if (local.kind == absl::TimeZone::TimeInfo::REPEATED && repeated == Repeated::Fail) {
      mismatch = {fmt::format("a time that occurs once in the timezone {}", zone->name()),
                  "the clocks went back, so set repeatedTime to 'inOrder', 'earlier' or 'later'"};
      return std::nullopt;
    }
    seconds = absl::ToUnixSeconds(repeated == Repeated::Later ? local.post : local.pre);
  }
  const std::optional<Time> time = instantOf(seconds, wall.nanoseconds);
  if (!time) mismatch = {kInRange, "check dateFormat and baseTimeUnit"};
  return time;
}

std::int64_t TimeReader::Calendar::yearAfter(Time latest, Time yearless) const {
  if (latest == kBeginning) return *year;
  const absl::CivilDay before(civilOf(latest));
  const absl::CivilSecond written = civilOf(yearless);
  const std::int64_t step = absl::CivilDay(before.year(), written.month(), written.day()) - before;
  if (step < -183) return before.year() + 1;
  return step > 358 ? before.year() - 1 : before.year();
}

std::optional<Time> TimeReader::Calendar::inYear(std::int64_t wanted, Time yearless, Mismatch& mismatch) const {
  const absl::CivilSecond written = civilOf(yearless);
  const absl::CivilSecond moved(wanted, written.month(), written.day(), written.hour(), written.minute(),
                                written.second());
  if (moved.day() == written.day())
    return fromWallTime({moved - absl::CivilSecond(1970), yearless - floorDivide(yearless, kSecond) * kSecond},
                        mismatch);
  mismatch = {fmt::format("a day of {}", wanted), "check year"};
  return std::nullopt;
}

void TimeReader::Calendar::placeInYears(Decoded& rows, Time latest, bool ordered) const {
  const std::optional<std::size_t> start = rows.settings->startColumn;
  std::map<std::size_t, std::string> problems;
  for (std::size_t row = 0; row < rows.rows; ++row) {
    const std::int64_t wanted = start ? yearAfter(latest, rows.columns[*start].integer(row)) : *year;
    for (std::size_t i = 0; i < rows.columns.size(); ++i) {
      Column& column = rows.columns[i];
      if (column.type != Type::Timestamp || column.size() == 0 || column.isNull(row)) continue;
      Mismatch mismatch;
      if (const std::optional<Time> time = inYear(wanted, column.integer(row), mismatch)) {
        column.words[row] = *time;
        if (i == start) latest = ordered ? std::max(latest, *time) : *time;
      } else {
        const std::string written = isoTimeText(column.integer(row)).substr(5, 14);
        problems[row] = valueProblem(rows.settings->schema[i].name, mismatch.expected, written, mismatch.hint);
      }
    }
  }
  if (!problems.empty()) rejectRows(rows, problems);
}

bool TimeReader::settles() const {
  return calendar_ && (calendar_->repeated == Calendar::Repeated::InOrder || calendar_->year);
}

void TimeReader::settle(Decoded& rows, Time& latest, std::optional<Duration> tolerance) const {
  if (!settles()) return;
  const bool followsOrder = calendar_->repeated == Calendar::Repeated::InOrder;
  if (calendar_->year) calendar_->placeInYears(rows, latest, tolerance.has_value());
  if (!rows.settings->startColumn) return;
  for (Time& start : rows.columns[*rows.settings->startColumn].words) {
    if (followsOrder && start < shifted(latest, -tolerance.value_or(0))) {
      const absl::Time whole = absl::FromUnixSeconds(floorDivide(start, kSecond));
      const absl::TimeZone::TimeInfo local = calendar_->zone->At(calendar_->zone->At(whole).cs);
      start += absl::ToInt64Nanoseconds(local.post - whole);
    }
    latest = tolerance ? std::max(latest, start) : start;
  }
}

}  // namespace nostos
