// Functions that read a Timestamp on the calendar of a time zone.
#include <absl/time/time.h>
#include <fmt/format.h>

#include <algorithm>
#include <array>
#include <cmath>

#include "operators/expressions/kernel.h"
#include "operators/text/time_zone.h"

namespace nostos {
namespace {

struct CalendarField {
  const char* name;
  const char* help;
  int (*read)(absl::CivilSecond);
};

int weekdayOf(absl::CivilSecond time) { return static_cast<int>(absl::GetWeekday(time)) + 1; }

/// A week belongs to the year of its Thursday.
int weekOf(absl::CivilSecond time) { return (absl::GetYearDay(absl::CivilDay(time) + 4 - weekdayOf(time)) + 6) / 7; }

const std::array<CalendarField, 10> kFields{{
    {"year", "The year.", [](absl::CivilSecond time) { return static_cast<int>(time.year()); }},
    {"month", "The month, 1 to 12.", [](absl::CivilSecond time) { return time.month(); }},
    {"week", "The ISO 8601 week, 1 to 53.", weekOf},
    {"day", "The day of the month, from 1.", [](absl::CivilSecond time) { return time.day(); }},
    {"dayOfYear", "The day of the year, from 1.", [](absl::CivilSecond time) { return absl::GetYearDay(time); }},
    {"weekday", "The day of the week, from 1 for Monday to 7.", weekdayOf},
    {"hour", "The hour, 0 to 23.", [](absl::CivilSecond time) { return time.hour(); }},
    {"minute", "The minute, 0 to 59.", [](absl::CivilSecond time) { return time.minute(); }},
    {"minuteOfDay", "The minute of the day, from 0.",
     [](absl::CivilSecond time) { return time.hour() * 60 + time.minute(); }},
    {"second", "The second, 0 to 59.", [](absl::CivilSecond time) { return time.second(); }},
}};

/// The optional last argument, which follows `others` others.
absl::TimeZone zoneOf(const FunctionCall& call, std::size_t others) {
  call.expectArguments(others, others + 1);
  return call.arguments.size() == others ? absl::UTCTimeZone() : zoneNamed(constantArgument(call, others));
}

/// The constant arguments stay in the expression for its text and identity. The kernel reads only the time.
ExpressionPtr applyToTime(const FunctionCall& call, const TypedKernel& kernel, std::optional<TimeStep> step = {}) {
  std::vector<ExpressionPtr> operands = call.arguments;
  operands[0] = call.argument(0, Type::Timestamp);
  return call.result({.run = kernel.run, .timeStep = step}, kernel.result, std::move(operands));
}

absl::CivilSecond startOf(absl::CivilSecond time, std::size_t period) {
  switch (period) {
    case 0: return absl::CivilYear(time);
    case 1: return absl::CivilMonth(time);
    case 2: return absl::CivilDay(time) - (weekdayOf(time) - 1);
    case 3: return absl::CivilDay(time);
    case 4: return absl::CivilHour(time);
    case 5: return absl::CivilMinute(time);
    default: return time;
  }
}

ExpressionPtr bindStartOf(const FunctionCall& call) {
  const absl::TimeZone zone = zoneOf(call, 2);
  const std::size_t period =
      constantArgument(call, 1).asChoice({"year", "month", "week", "day", "hour", "minute", "second"});
  constexpr std::array kLongest{367 * kDay, 32 * kDay, 8 * kDay, 2 * kDay, 2 * kHour, kMinute, kSecond};
  return applyToTime(call, kernelFor([zone, period](Time time) {
                       const absl::Time instant = absl::FromUnixNanos(time);
                       const absl::TimeZone::TimeInfo start = zone.At(startOf(zone.At(instant).cs, period));
                       // A clock that is set back shows the hour twice; one that is set forward may skip midnight.
                       const bool secondTime =
                           period > 3 && start.kind == absl::TimeZone::TimeInfo::REPEATED && start.post <= instant;
                       const bool skipped = start.kind == absl::TimeZone::TimeInfo::SKIPPED;
                       return Timestamp{std::max(kMinTime, absl::ToUnixNanos(skipped      ? start.trans
                                                                             : secondTime ? start.post
                                                                                          : start.pre))};
                     }),
                     TimeStep{-kLongest[period], 0});
}

ExpressionPtr bindMakeTimestamp(const FunctionCall& call) {
  constexpr std::size_t kParts = 6;
  using Whole = std::int64_t;
  const TypedKernel kernel = kernelFor(
      [zone = zoneOf(call, kParts)](Whole year, Whole month, Whole day, Whole hour, Whole minute, double seconds) {
        const auto within = [](Whole value, Whole least, Whole most) { return value >= least && value <= most; };
        std::optional<Timestamp> time;
        if (!within(year, 1685, 2254) || !within(month, 1, 12) || !within(day, 1, 31) || !within(hour, 0, 23) ||
            !within(minute, 0, 59) || !(seconds >= 0 && seconds < 60))
          return time;
        const absl::CivilSecond civil(year, month, day, hour, minute);
        if (civil.day() == day)
          time = {absl::ToUnixNanos(absl::FromCivil(civil, zone)) + std::llround(seconds * kSecond)};
        return time;
      });
  std::vector<ExpressionPtr> operands = call.arguments;
  for (std::size_t i = 0; i < kParts; ++i) operands[i] = call.argument(i, i + 1 < kParts ? Type::Long : Type::Double);
  return call.result({.run = kernel.run}, kernel.result, std::move(operands));
}

ExpressionPtr bindFormatTime(const FunctionCall& call) {
  constexpr std::size_t kLongestFormat = 200;
  const absl::TimeZone zone = zoneOf(call, 2);
  const std::string format = constantArgument(call, 1).asString();
  if (format.size() > kLongestFormat) call.fail(1, fmt::format("a format may have at most {} bytes", kLongestFormat));
  return applyToTime(
      call, kernelFor([zone, format](Time time) { return absl::FormatTime(format, absl::FromUnixNanos(time), zone); }));
}

}  // namespace

void addCalendarFunctions(Catalogue& catalogue) {
  for (const CalendarField& field : kFields) {
    addFunction(catalogue, fmt::format("{}(time, zone?)", field.name), field.help, [&field](const FunctionCall& call) {
      return applyToTime(call, kernelFor([zone = zoneOf(call, 1), read = field.read](Time time) {
                           return read(zone.At(absl::FromUnixSeconds(floorDivide(time, kSecond))).cs);
                         }));
    });
  }
  addAlias(catalogue, "dayOfMonth", "day");
  addAlias(catalogue, "dayOfWeek", "weekday");
  addFunction(catalogue, "millisecond(time)", "The millisecond within the second, 0 to 999.",
              {kernelFor([](Timestamp time) {
                return floorDivide(time.nanoseconds, kMillisecond) - floorDivide(time.nanoseconds, kSecond) * 1000;
              })});
  addFunction(catalogue, "startOf(time, period, zone?)",
              "The start of the time's 'year', 'month', 'week', 'day', 'hour', 'minute' or 'second'.", bindStartOf);
  addFunction(catalogue, "make_timestamp(year, month, day, hour, minute, seconds, zone?)",
              "The time with these parts, or null if there is none.", bindMakeTimestamp);
  addFunction(catalogue, "formatTime(time, format, zone?)", "The time as text, in a strftime format such as '%H:%M'.",
              bindFormatTime);
}

}  // namespace nostos
