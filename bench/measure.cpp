#include "bench/measure.h"

#include <sys/resource.h>

#include <algorithm>
#include <chrono>
#include <cmath>

namespace nostos::bench {
namespace {

double cpuSeconds() {
  double total = 0;
  for (const int who : {RUSAGE_SELF, RUSAGE_CHILDREN}) {
    rusage usage{};
    getrusage(who, &usage);
    for (const timeval& time : {usage.ru_utime, usage.ru_stime}) total += time.tv_sec + time.tv_usec * 1e-6;
  }
  return total;
}

double median(const std::vector<Timing>& timings, double Timing::* figure) {
  std::vector<double> values;
  values.reserve(timings.size());
  for (const Timing& timing : timings) values.push_back(timing.*figure);
  return quantile(values, 0.5);
}

}  // namespace

double quantile(std::vector<double> values, double fraction) {
  std::ranges::sort(values);
  return values.at(static_cast<std::size_t>(std::lround(fraction * static_cast<double>(values.size() - 1))));
}

Timing timed(const std::function<double()>& work) {
  const double cpu = cpuSeconds();
  const auto began = std::chrono::steady_clock::now();
  const double answer = work();
  return {std::chrono::duration<double>(std::chrono::steady_clock::now() - began).count(), cpuSeconds() - cpu, answer};
}

void compare(benchmark::State& state, const std::function<Timing()>& ours, const std::function<Timing()>& baseline,
             Answers answers) {
  constexpr double kTolerance = 1e-9;
  const double expected = baseline().answer;
  const double got = ours().answer;
  if (answers == Answers::MustAgree && !(std::abs(got - expected) <= kTolerance * std::abs(expected))) {
    return state.SkipWithError(
        ("the answers differ: " + std::to_string(got) + " and " + std::to_string(expected)).c_str());
  }
  std::vector<Timing> own;
  std::vector<Timing> others;
  while (state.KeepRunning()) {
    others.push_back(baseline());
    state.SetIterationTime(own.emplace_back(ours()).wall);
  }
  state.counters = {{"wall", median(own, &Timing::wall)},
                    {"cpu", median(own, &Timing::cpu)},
                    {"base_wall", median(others, &Timing::wall)},
                    {"base_cpu", median(others, &Timing::cpu)},
                    {"ratio", median(own, &Timing::wall) / median(others, &Timing::wall)}};
}

void throughput(benchmark::State& state, std::size_t rows, const std::function<Timing()>& work) {
  std::vector<Timing> timings;
  while (state.KeepRunning()) state.SetIterationTime(timings.emplace_back(work()).wall);
  state.counters = {{"rows", static_cast<double>(rows)},
                    {"rows_per_s", static_cast<double>(rows) / median(timings, &Timing::wall)},
                    {"cpu", median(timings, &Timing::cpu)}};
}

void add(const std::string& name, int turns, std::function<void(benchmark::State&)> body) {
  benchmark::RegisterBenchmark(name.c_str(), std::move(body))
      ->Iterations(turns)
      ->UseManualTime()
      ->Unit(benchmark::kMillisecond);
}

}  // namespace nostos::bench
