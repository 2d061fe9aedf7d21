// `nostos bench`: runs a plan with its output discarded, and says where the time goes.
#include <fmt/format.h>

#include <algorithm>
#include <ctime>

#include "apps/nostos/plans.h"

namespace nostos {
namespace {

std::string latencyText(double nanoseconds) {
  if (nanoseconds < kMillisecond) return fmt::format("{:.1f} us", nanoseconds / kMicrosecond);
  return nanoseconds < kSecond ? fmt::format("{:.2f} ms", nanoseconds / kMillisecond)
                               : fmt::format("{:.2f} s", nanoseconds / kSecond);
}

void printLatencies(const RunFigures& figures) {
  constexpr std::string_view kLine = "{:<24} {:>12} {:>10} {:>10} {:>10} {:>10} {:>10}\n";
  fmt::print(
      "\nLatency, from the arrival of the last event that a row needed. Flat out it includes queueing; use --speed for "
      "a real pace.\n");
  fmt::print(kLine, "result", "rows", "min", "mean", "p50", "p99", "max");
  for (const NodeStatistics& node : figures) {
    if (node.role != NodeStatistics::Role::Sink) continue;
    const LatencyHistogram& latency = node.latency;
    const auto text = [&](double value) { return latency.count() == 0 ? "-" : latencyText(value); };
    fmt::print(kLine, node.name, countText(node.rowsIn), text(latency.min()), text(latency.mean()),
               text(latency.quantile(0.5)), text(latency.quantile(0.99)), text(latency.max()));
  }
}

void printOperators(RunFigures figures) {
  constexpr std::string_view kLine = "{:<24} {:<18} {:>12} {:>12} {:>10} {:>6} {:>8}\n";
  std::ranges::stable_sort(figures, std::greater(), &NodeStatistics::busy);
  double total = 1;
  Duration longestSerial = 1;
  for (const NodeStatistics& node : figures) {
    total += static_cast<double>(node.busy);
    longestSerial = std::max(longestSerial, node.busy - node.decoding);
  }
  fmt::print("\nTime for each operator\n");
  fmt::print(kLine, "name", "operator", "rows in", "rows out", "time", "share", "ns/row");
  for (const NodeStatistics& node : figures) {
    const std::uint64_t rows = node.role == NodeStatistics::Role::Source ? node.source.rows : node.rowsIn;
    const auto busy = static_cast<double>(node.busy);
    fmt::print(kLine, node.name, node.kind, countText(rows), countText(node.rowsOut), latencyText(busy),
               fmt::format("{:.0f}%", 100 * busy / total),
               rows == 0 ? "-" : fmt::format("{:.1f}", busy / static_cast<double>(rows)));
  }
  fmt::print("\nThe longest stage that cannot be decoded in parallel takes {:.1f}% of that time.\n",
             100 * static_cast<double>(longestSerial) / total);
}

}  // namespace

void benchPlan(const PlanOptions& options) {
  const std::clock_t began = std::clock();
  const RunResult run = execute(options, [&](const Engine& engine) {
    PreparedQuery plan = loadPlan(engine, options);
    plan.discardOutput();
    return plan;
  });
  fmt::print("{}CPU time: {:.2f} s\n", summaryText(run), static_cast<double>(std::clock() - began) / CLOCKS_PER_SEC);
  printLatencies(run.figures);
  printOperators(run.figures);
}

}  // namespace nostos
