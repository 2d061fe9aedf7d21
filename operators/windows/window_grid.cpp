#include "operators/windows/window_grid.h"

#include <absl/numeric/int128.h>

#include <algorithm>

namespace nostos {
namespace {

Window withinRange(absl::int128 start, absl::int128 end) {
  return {static_cast<Time>(std::clamp<absl::int128>(start, kMinTime, kMaxTime)),
          end > kMaxTime ? kInfinity : static_cast<Time>(end)};
}

absl::int128 floorOf(absl::int128 value, Duration divisor) { return value / divisor - (value % divisor < 0 ? 1 : 0); }

Duration utcOffsetAt(absl::int128 time, const absl::TimeZone& zone) {
  return zone.At(absl::FromUnixSeconds(static_cast<std::int64_t>(floorOf(time, kSecond)))).offset * kSecond;
}

/// When the clocks first show `wall`, which counts as if it were UTC. If they skip it, when they jump.
absl::int128 firstInstantOf(absl::int128 wall, const absl::TimeZone& zone) {
  const auto seconds = static_cast<std::int64_t>(floorOf(wall, kSecond));
  const absl::TimeZone::TimeInfo local = zone.At(absl::CivilSecond(1970) + seconds);
  if (local.kind == absl::TimeZone::TimeInfo::SKIPPED) return absl::int128(absl::ToUnixSeconds(local.trans)) * kSecond;
  return wall + absl::int128(absl::ToUnixSeconds(local.pre) - seconds) * kSecond;
}

}  // namespace

Window WindowGrid::firstEndingAfter(Time time) const {
  if (zone_) return onClocks(time);
  if (offset_ == 0) {
    const absl::int128 end = (absl::int128(floorDivide(time, slide_)) + 1) * slide_;
    return withinRange(end - size_, end);
  }
  const absl::int128 end = (floorOf(absl::int128(time) - offset_, slide_) + 1) * slide_ + offset_;
  return withinRange(end - size_, end);
}

// The edges are fixed on the wall clock, so a window is shorter or longer when the clocks change within it. In Berlin
// the shift from 22:00 to 06:00 has 7 hours in the night of 30 March 2024, and 9 in that of 26 October.
Window WindowGrid::onClocks(Time time) const {
  const Duration utcOffset = utcOffsetAt(time, *zone_);
  const absl::int128 wall = absl::int128(time) + utcOffset - offset_;
  absl::int128 number = floorOf(wall, size_);
  if (months_ > 0) {
    const absl::CivilMonth month(absl::CivilSecond(1970) + static_cast<std::int64_t>(floorOf(wall, kSecond)));
    number = floorDivide(month - absl::CivilMonth(1970) - firstMonth_, months_);
  } else {
    // Where the clocks move by whole windows, as for hours, the repeated ones stay windows of their own.
    const absl::int128 start = number * size_ + offset_ - utcOffset;
    const auto keepsGrid = [&](absl::int128 edge) { return (utcOffsetAt(edge, *zone_) - utcOffset) % size_ == 0; };
    if (size_ <= kHour && keepsGrid(start - 2 * kHour) && keepsGrid(start + 2 * kHour))
      return withinRange(start, start + size_);
  }
  const auto edge = [&](absl::int128 which) {
    if (months_ == 0) return firstInstantOf(which * size_ + offset_, *zone_);
    const absl::CivilSecond first(absl::CivilMonth(1970) + firstMonth_ + static_cast<std::int64_t>(which) * months_);
    return firstInstantOf(absl::int128(first - absl::CivilSecond(1970)) * kSecond + offset_, *zone_);
  };
  // Where the clocks are set back across an edge, the repeated minutes belong to the new window.
  while (edge(number + 1) <= time) ++number;
  return withinRange(edge(number), edge(number + 1));
}

}  // namespace nostos
