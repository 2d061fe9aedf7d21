#include "apps/nostos/estimate/report.h"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>

namespace nostos {

double Candidate::reactivity() const {
  double longest = 0;
  for (const OutputEstimate& output : estimate.outputs) longest = std::max(longest, output.reactivityLatency.value);
  return longest;
}

const Candidate& EstimateReport::fastest() const {
  return *std::ranges::min_element(candidates, {}, &Candidate::reactivity);
}

NamedMetrics EstimateReport::changedPaths(std::size_t candidate, const OutputEstimate& output) const {
  if (candidate == 0) return {};
  const std::vector<OutputEstimate>& earlier = candidates[candidate - 1].estimate.outputs;
  const auto before = std::ranges::find(earlier, output.name, &OutputEstimate::name);
  if (before == earlier.end()) return {};
  NamedMetrics changed;
  for (std::size_t i = 0; const auto& metric : metricsOf(output)) {
    if (metric.second->path != metricsOf(*before)[i++].second->path) changed.push_back(metric);
  }
  return changed;
}

NamedMetrics metricsOf(const OutputEstimate& output) {
  return {{"reactivity_latency", &output.reactivityLatency},
          {"output_latency", &output.outputLatency},
          {"activity_latency", &output.activityLatency},
          {"complexity", &output.complexity}};
}

std::string secondsText(double seconds) {
  const double size = std::abs(seconds);
  if (std::isinf(size)) return "unbounded";
  if (size >= 1e4) return fmt::format("{:.0f} s", seconds);
  if (size >= 1 || size == 0) return fmt::format("{:.4g} s", seconds);
  if (size >= 1e-3) return fmt::format("{:.4g} ms", seconds * 1e3);
  return size >= 1e-6 ? fmt::format("{:.4g} us", seconds * 1e6) : fmt::format("{:.4g} ns", seconds * 1e9);
}

}  // namespace nostos
