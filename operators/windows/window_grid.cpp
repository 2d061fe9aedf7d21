#include "operators/windows/window_grid.h"

#include <absl/numeric/int128.h>

#include <algorithm>

namespace nostos {
namespace {

Window withinRange(absl::int128 start, absl::int128 end) {
  return {static_cast<Time>(std::clamp<absl::int128>(start, kMinTime, kMaxTime)),
          end > kMaxTime ? kInfinity : static_cast<Time>(end)};
}

}  // namespace

Window WindowGrid::firstEndingAfter(Time time) const {
  if (!zone_) {
    const absl::int128 end = (absl::int128(floorDivide(time, slide_)) + 1) * slide_;
    return withinRange(end - size_, end);
  }
  const absl::CivilDay epoch(1970, 1, 1);
  const std::int64_t days = size_ / kDay;
  const auto midnight = [&](absl::CivilDay day) {
    return absl::int128(absl::ToUnixSeconds(absl::FromCivil(day, *zone_))) * kSecond;
  };
  absl::CivilDay first = epoch + floorDivide(absl::ToCivilDay(absl::FromUnixNanos(time), *zone_) - epoch, days) * days;
  // Where the clock is set back across midnight, the repeated minutes belong to the new day.
  if (midnight(first + days) <= time) first += days;
  return withinRange(midnight(first), midnight(first + days));
}

}  // namespace nostos
