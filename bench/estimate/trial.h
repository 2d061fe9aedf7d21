// Measures the four metrics of the latency model on real runs of a plan.
#pragma once

#include <array>

#include "bench/estimate/cases.h"

namespace nostos::bench {

/// Reactivity, output and activity latency in seconds, and complexity.
using Metrics = std::array<double, 4>;

struct Measured {
  Metrics metrics;
  double rowsPerSecond;
};

/// The latencies are medians of runs in which each row is pushed when it is due.
Measured measureInRealTime(const Case& each, int runs);

}  // namespace nostos::bench
