#include "bench/estimate/trial.h"

#include <algorithm>
#include <atomic>
#include <thread>

#include "bench/measure.h"
#include "plans/engine/callback_sink.h"
#include "plans/estimate/rehearsal.h"

namespace nostos::bench {
namespace {

using Clock = std::chrono::steady_clock;

double secondsBetween(Clock::time_point from, Clock::time_point to) {
  return std::chrono::duration<double>(to - from).count();
}

/// The first result needs so many events, and is one of a set of that size.
Metrics runInRealTime(const Rehearsal& plan, Events events, double speed, std::size_t needed, std::size_t setSize) {
  Clock::time_point outputBegins;
  Clock::time_point outputEnds;
  std::atomic<std::size_t> delivered = 0;
  const auto onRows = std::make_shared<const std::function<void(const Rows&)>>([&](const Rows& rows) {
    const Clock::time_point now = Clock::now();
    if (delivered == 0) outputBegins = now;
    if (delivered < setSize) outputEnds = now;
    delivered += rows.size();
  });
  Rehearsal::Run run =
      plan.start([&](const Stream& stream) { return callbackSink(stream, "", onRows, false, &plan); }, 0);
  // The first row finds the threads asleep, as the later ones do.
  std::this_thread::sleep_for(std::chrono::milliseconds(10));
  const Clock::time_point inputBegins = Clock::now();
  Clock::time_point inputEnds;
  for (std::size_t i = 0; i < events.size() && (delivered < setSize || i < needed); ++i) {
    const double due = static_cast<double>(events[i].time - events[0].time) / speed;
    std::this_thread::sleep_until(inputBegins + std::chrono::nanoseconds(static_cast<Duration>(due)));
    if (i + 1 == needed) inputEnds = Clock::now();
    run.push(events.subspan(i, 1));
  }
  run.engine().drain();
  return {secondsBetween(inputEnds, outputBegins), secondsBetween(inputBegins, outputBegins),
          secondsBetween(inputBegins, outputEnds)};
}

}  // namespace

Measured measureInRealTime(const Case& each, int runs) {
  const Stream output = Engine().prepare(each.query).results.at(0);
  const SampleRows rows({output.node});
  const Rehearsal plan(rows, output, false);
  const Events events = rows.events;
  const std::vector<Time> all = plan.resultsOf(events);
  const auto isGap = [&](Time earlier, Time later) { return later - earlier > each.setGap; };
  const std::size_t setSize =
      std::min<std::size_t>(std::ranges::adjacent_find(all, isGap) - all.begin() + 1, all.size());
  const Events untilResult = events.first(plan.firstResultOf(events).value().events);
  const std::size_t needed = plan.awaitedFrom(untilResult, all.at(0));
  std::size_t work = SIZE_MAX;
  std::array<std::vector<double>, 3> latencies;
  for (int run = 0; run < runs; ++run) {
    const Metrics once = runInRealTime(plan, events, each.speed, needed, setSize);
    for (std::size_t i = 0; i < latencies.size(); ++i) latencies[i].push_back(once[i]);
  }
  double rate = 0;
  for (const auto& entry : rows.rates()) rate = std::max(rate, entry.second * each.speed);
  return {{quantile(latencies[0], 0.5), quantile(latencies[1], 0.5), quantile(latencies[2], 0.5),
           static_cast<double>(plan.fewestAmong(events.first(plan.neededFor(untilResult, all.at(0))), work).value())},
          rate};
}

}  // namespace nostos::bench
