// timeBucket, which cuts time into buckets as time_bucket does in DuckDB and TimescaleDB.
#include <absl/time/time.h>

#include "operators/expressions/units.h"
#include "operators/text/interval_text.h"
#include "operators/text/time_text.h"
#include "operators/text/time_zone.h"
#include "operators/windows/window_grid.h"

namespace nostos {
namespace {

/// Months always follow the calendar, and days do where the clock can change.
bool followsCalendar(const Interval& size, const absl::TimeZone& zone) {
  return size.months != 0 || (size.length % kDay == 0 && zone != absl::UTCTimeZone());
}

WindowGrid gridOfBuckets(const Interval& size, Time origin, const absl::TimeZone& zone) {
  if (!followsCalendar(size, zone)) return {size.length, size.length, origin % size.length};
  const absl::CivilSecond first = absl::ToCivilSecond(absl::FromUnixNanos(origin), zone);
  if (size.months != 0) return {kDay, size.months, 0, zone, absl::CivilMonth(first) - absl::CivilMonth(1970)};
  return {size.length, 0, (first - absl::CivilSecond(1970)) * kSecond % size.length, zone};
}

void fillBuckets(const WindowGrid& grid, KernelRun& run) {
  const Column& times = *run.arguments[0];
  // Neighbouring rows mostly share a bucket.
  Window bucket{0, 0};
  for (std::size_t row = 0; row < run.rows; ++row) {
    const Time time = times.words[row];
    if ((time < bucket.start || time >= bucket.end) && !times.isNull(row)) bucket = grid.firstEndingAfter(time);
    run.result.words[row] = bucket.start;
  }
}

Interval sizeOfBuckets(const FunctionCall& call) {
  const std::optional<Interval> size = call.type(1) == Type::String
                                           ? parseInterval(constantArgument(call, 1).asString())
                                           : Interval{0, constantDuration(call.arguments[1], call.unit).value_or(0)};
  if (!size || size->months < 0 || size->length < 0 || (size->months == 0) == (size->length == 0)) {
    call.fail(1,
              "a bucket's size must be a constant above zero: either months, or a fixed length such as '15 minutes'");
  }
  return *size;
}

ExpressionPtr bindTimeBucket(const FunctionCall& call) {
  call.expectArguments(2, 4);
  const Interval size = sizeOfBuckets(call);
  absl::TimeZone zone = absl::UTCTimeZone();
  std::optional<Time> origin;
  for (std::size_t i = 2; i < call.arguments.size(); ++i) {
    if (call.type(i) == Type::String && !parseIsoTime(constantArgument(call, i).asString())) {
      zone = zoneNamed(constantArgument(call, i));
      continue;
    }
    const ExpressionPtr given = foldConstants(call.argument(i, Type::Timestamp));
    if (!std::holds_alternative<Timestamp>(given->constant))
      call.fail(i, "expected a time zone, or a constant time at which a bucket starts");
    origin = std::get<Timestamp>(given->constant).nanoseconds;
  }
  // The third of January 2000 was a Monday.
  const absl::CivilDay usual(2000, 1, size.months != 0 ? 1 : 3);
  const WindowGrid grid = gridOfBuckets(size, origin.value_or(absl::ToUnixNanos(absl::FromCivil(usual, zone))), zone);
  const Duration longest = shifted(size.months * 31 * kDay + size.length, followsCalendar(size, zone) ? kDay : -1);
  std::vector<ExpressionPtr> operands = call.arguments;
  operands[0] = call.argument(0, Type::Timestamp);
  return call.result({.run = [grid](KernelRun& run) { fillBuckets(grid, run); },
                      .unit = size.length,
                      .timeStep = TimeStep{-longest, 0}},
                     Type::Timestamp, std::move(operands));
}

}  // namespace

void addBucketFunction(Catalogue& catalogue) {
  addFunction(
      catalogue, "timeBucket(time, size, origin?, zone?)",
      "The start of the time's bucket of a size such as '15min' or '1 month'. One starts at the origin: by default "
      "on Monday, 3 January 2000, or for months on the 1st. Days and months follow the zone's calendar.",
      bindTimeBucket);
}

}  // namespace nostos
