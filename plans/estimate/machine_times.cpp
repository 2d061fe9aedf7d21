#include "plans/estimate/machine_times.h"

#include <fmt/format.h>

#include <algorithm>
#include <thread>

#include "nostos/engine.h"

namespace nostos {
namespace {

/// The median time of a row through so many operators.
double secondsThrough(std::size_t operators) {
  using Clock = std::chrono::steady_clock;
  constexpr std::size_t kRows = 15;
  // Long enough for threads to fall asleep, and caches to cool.
  constexpr std::chrono::milliseconds kPause(4);
  std::string chain = "INPUT({source='probe', schema=[['ts', 'StartTimestamp']]})";
  for (std::size_t i = 0; i < operators; ++i) chain = fmt::format("SELECT({{predicate='ts > 0'}}, {})", chain);
  std::vector<Clock::time_point> delivered;
  std::vector<Clock::time_point> pushed;
  Engine engine({.optimize = false});
  engine.add({.plan = "out = " + chain,
              .onRows = [&](const Rows& rows) { delivered.resize(delivered.size() + rows.size(), Clock::now()); }});
  const NamedInput input = engine.input("probe");
  while (pushed.size() < kRows) {
    std::this_thread::sleep_for(kPause);
    pushed.push_back(Clock::now());
    input.push({Value(static_cast<std::int64_t>(pushed.size()))});
  }
  engine.drain();
  std::vector<double> seconds(kRows);
  for (std::size_t i = 0; i < kRows; ++i) seconds[i] = std::chrono::duration<double>(delivered[i] - pushed[i]).count();
  std::ranges::sort(seconds);
  return seconds[kRows / 2];
}

}  // namespace

const MachineTimes& measuredMachineTimes() {
  static const MachineTimes kTimes = [] {
    constexpr std::size_t kChain = 32;
    const double wake = secondsThrough(0);
    return MachineTimes{wake, std::max(0.0, secondsThrough(kChain) - wake) / kChain};
  }();
  return kTimes;
}

}  // namespace nostos
