#include "bench/power_loop.h"

#include <benchmark/benchmark.h>

#include <algorithm>
#include <array>
#include <cmath>
#include <cstring>
#include <limits>

namespace nostos::bench {
namespace {

// In "2012-02-22T16:46:28.9670320+00:00", where text order is time order.
constexpr std::size_t kMinuteLength = 16;
constexpr std::size_t kSecondLength = 19;
constexpr std::size_t kInstantLength = 27;
constexpr std::size_t kFieldLength = 33;
constexpr std::size_t kShortestLine = 128;

struct Phase {
  long sum = 0;
  long low = std::numeric_limits<long>::max();
  long high = 0;
};

long takeNumber(const char*& at) {
  long number = 0;
  for (; *at != '\t'; ++at) number = 10 * number + (*at - '0');
  ++at;
  return number;
}

}  // namespace

double sumOfPower(std::string_view text) {
  std::array<Phase, 3> phases;
  long rows = 0;
  long violations = 0;
  double total = 0;
  const auto endSecond = [&](bool endsMinute) {
    for (Phase& phase : phases) {
      violations += static_cast<double>(phase.high - phase.low) > 0.3 * static_cast<double>(phase.high) ? 1 : 0;
      if (endsMinute) total += 208 / std::cbrt(static_cast<double>(phase.sum) / static_cast<double>(rows));
      phase = {};
    }
    rows = 0;
  };
  const char* newest = text.data();
  const char* end = text.data() + text.size();
  for (const char* line = text.data(); line < end;
       line = static_cast<const char*>(std::memchr(line + kShortestLine, '\n', end - line - kShortestLine)) + 1) {
    if (std::memcmp(line, newest, kInstantLength) < 0) continue;
    if (std::memcmp(line, newest, kSecondLength) != 0) endSecond(std::memcmp(line, newest, kMinuteLength) != 0);
    newest = line;
    const char* at = line + kFieldLength + 1;
    takeNumber(at);
    for (Phase& phase : phases) {
      const long value = takeNumber(at);
      phase = {phase.sum + value, std::min(phase.low, value), std::max(phase.high, value)};
    }
    ++rows;
  }
  endSecond(true);
  benchmark::DoNotOptimize(violations);
  return total;
}

}  // namespace nostos::bench
