// Every speed figure is a ratio of two timings that take turns within one run.
#pragma once

#include <benchmark/benchmark.h>

#include <functional>
#include <string>

namespace nostos::bench {

struct Timing {
  double wall = 0;
  /// Of all threads, and of child processes that have ended.
  double cpu = 0;
  /// A digest of the answer.
  double answer = 0;
};

/// `work` returns the digest.
Timing timed(const std::function<double()>& work);

enum class Answers : std::uint8_t { MustAgree, Differ };

/// Reports the median wall and CPU seconds of each side, and `ratio`: the wall time of ours over the baseline's.
void compare(benchmark::State& state, const std::function<Timing()>& ours, const std::function<Timing()>& baseline,
             Answers answers = Answers::MustAgree);

/// Reports the rows per second of one side alone.
void throughput(benchmark::State& state, std::size_t rows, const std::function<Timing()>& work);

/// Registers a benchmark that times itself.
void add(const std::string& name, int turns, std::function<void(benchmark::State&)> body);

double quantile(std::vector<double> values, double fraction);

void addOperatorSuite();
void addRuntimeSuite();
void addScalingSuite();
void addYahooSuite();
void addDebsSuite();
void addLiveSuite();

}  // namespace nostos::bench
