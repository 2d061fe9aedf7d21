// Event time: nanoseconds since 1970 UTC, and the reserved values at both ends of the range.
#pragma once

#include <cstdint>
#include <limits>

namespace nostos {

using Time = std::int64_t;
using Duration = std::int64_t;

inline constexpr Duration kNanosecond = 1;
inline constexpr Duration kMicrosecond = 1000 * kNanosecond;
inline constexpr Duration kMillisecond = 1000 * kMicrosecond;
inline constexpr Duration kSecond = 1000 * kMillisecond;
inline constexpr Duration kMinute = 60 * kSecond;
inline constexpr Duration kHour = 60 * kMinute;
inline constexpr Duration kDay = 24 * kHour;

/// The start of a table's rows, and a stream's heartbeat before it has promised anything.
inline constexpr Time kBeginning = std::numeric_limits<Time>::min();
/// The end of a row that never ends. As a heartbeat it is the end of input.
inline constexpr Time kInfinity = std::numeric_limits<Time>::max();
/// Real instants lie in [kMinTime, kMaxTime]: the years 1684 to 2255.
inline constexpr Time kMaxTime = 9'000'000'000 * kSecond;
inline constexpr Time kMinTime = -kMaxTime;

/// A row whose end is not known yet is *open*. Its end holds a token from this range, which compares as later than
/// every real instant, until a Close names the real end.
inline constexpr Time kFirstToken = kMaxTime + 1;
constexpr bool isOpen(Time end) { return end >= kFirstToken && end != kInfinity; }

constexpr bool isInstant(Time time) { return time >= kMinTime && time <= kMaxTime; }

/// Division that rounds down, before 1970 too. The divisor is positive.
constexpr std::int64_t floorDivide(std::int64_t value, std::int64_t divisor) {
  return value / divisor - (value % divisor < 0 ? 1 : 0);
}

/// `time + offset`, held within the real instants. Reserved values stay as they are.
constexpr Time shifted(Time time, Duration offset) {
  if (!isInstant(time)) return time;
  if (offset > 0) return time > kMaxTime - offset ? kMaxTime : time + offset;
  return time < kMinTime - offset ? kMinTime : time + offset;
}

/// The end of an interval that lasts `length` from `start`: infinite if that is past the last real instant.
constexpr Time endAfter(Time start, Duration length) { return start > kMaxTime - length ? kInfinity : start + length; }

}  // namespace nostos
