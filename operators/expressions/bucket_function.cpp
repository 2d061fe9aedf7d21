// timeBucket, which cuts time into buckets as time_bucket does in DuckDB and TimescaleDB.
#include <absl/time/time.h>
#include "operators/expressions/units.h"
#include "operators/text/interval_text.h"
#include "operators/text/time_text.h"
#include "operators/text/time_zone.h"

namespace nostos {
namespace {

struct Buckets {
  Interval size;
  Time origin;
  absl::TimeZone zone;

  /// Months always follow the calendar, and days do where the clock can change.
  bool followsCalendar() const { return size.months != 0 || (size.length % kDay == 0 && zone != absl::UTCTimeZone()); }

  __int128_t startOf(Time time) const {
    if (!followsCalendar()) {
      const __int128_t past = (__int128_t{time} - origin) % size.length;
      return time - (past < 0 ? past + size.length : past);
    }
    const absl::CivilSecond first = absl::ToCivilSecond(absl::FromUnixNanos(origin), zone);
    const absl::CivilSecond local = absl::ToCivilSecond(absl::FromUnixNanos(time), zone);
    const auto instantOf = [&](absl::CivilSecond start) {
      return __int128_t{absl::ToUnixSeconds(absl::FromCivil(start, zone))} * kSecond;
    };
    if (size.months != 0) {
      return instantOf(absl::CivilMonth(first) +
                       floorDivide(absl::CivilMonth(local) - absl::CivilMonth(first), size.months) * size.months);
    }
    const std::int64_t seconds = size.length / kSecond;
    const absl::CivilSecond start = first + floorDivide(local - first, seconds) * seconds;
    // Where the clock is set back across a bucket's start, the repeated minutes belong to the new bucket.
    return instantOf(start + seconds) <= time ? instantOf(start + seconds) : instantOf(start);
  }
};

void fillBuckets(const Buckets& buckets, KernelRun& run) {
  const Column& times = *run.arguments[0];
  // Neighbouring rows mostly share a bucket, and all of [start, known] is known to lie in this one.
  Time start = 1;
  Time known = 0;
  for (std::size_t row = 0; row < run.rows; ++row) {
    const Time time = times.words[row];
    if ((time < start || time > known) && !times.isNull(row)) {
      start = static_cast<Time>(std::max<__int128_t>(buckets.startOf(time), kMinTime));
      known = buckets.followsCalendar() || start == kMinTime ? time : shifted(start, buckets.size.length - 1);
    }
    run.result.words[row] = start;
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
  Buckets buckets{sizeOfBuckets(call), 0, absl::UTCTimeZone()};
  std::optional<Time> origin;
  for (std::size_t i = 2; i < call.arguments.size(); ++i) {
    if (call.type(i) == Type::String && !parseIsoTime(constantArgument(call, i).asString())) {
      buckets.zone = zoneNamed(constantArgument(call, i));
      continue;
    }
    const ExpressionPtr given = foldConstants(call.argument(i, Type::Timestamp));
    if (!std::holds_alternative<Timestamp>(given->constant))
      call.fail(i, "expected a time zone, or a constant time at which a bucket starts");
    origin = std::get<Timestamp>(given->constant).nanoseconds;
  }
  // The third of January 2000 was a Monday.
  const absl::CivilDay usual(2000, 1, buckets.size.months != 0 ? 1 : 3);
  buckets.origin = origin.value_or(absl::ToUnixNanos(absl::FromCivil(usual, buckets.zone)));
  const Duration longest =
      shifted(buckets.size.months * 31 * kDay + buckets.size.length, buckets.followsCalendar() ? kDay : -1);
  std::vector<ExpressionPtr> operands = call.arguments;
  operands[0] = call.argument(0, Type::Timestamp);
  return call.result({.run = [buckets](KernelRun& run) { fillBuckets(buckets, run); },
                      .unit = buckets.size.length,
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
