#include "plans/estimate/machine_times.h"

#include <fmt/format.h>

#include <algorithm>
#include <array>
#include <thread>

#include "nostos/engine.h"

namespace nostos {
namespace {

/// The metrics are about a first result, which finds its memory untouched and takes twice as long as a later one.
double secondsOfFirstRow(const std::string& plan) {
  using Clock = std::chrono::steady_clock;
  // Long enough for threads to fall asleep, and caches to cool.
  constexpr std::chrono::milliseconds kPause(10);
  Clock::time_point delivered;
  Engine engine({.optimize = false});
  engine.add({.plan = plan, .onRows = [&](const Rows& /*rows*/) { delivered = Clock::now(); }});
  const NamedInput input = engine.input("probe");
  std::this_thread::sleep_for(kPause);
  const Clock::time_point pushed = Clock::now();
  input.push({Value(std::int64_t{1})});
  std::this_thread::sleep_for(kPause / 10);
  engine.drain();
  return std::chrono::duration<double>(delivered - pushed).count();
}

/// The median time of a row through so many operators.
double secondsThrough(std::size_t operators) {
  std::string chain = "INPUT({source='probe', schema=[['ts', 'StartTimestamp']]})";
  for (std::size_t i = 0; i < operators; ++i) chain = fmt::format("SELECT({{predicate='ts > 0'}}, {})", chain);
  std::array<double, 9> seconds{};
  for (double& each : seconds) each = secondsOfFirstRow("out = " + chain);
  std::ranges::sort(seconds);
  return seconds[seconds.size() / 2];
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
