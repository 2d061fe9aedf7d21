// `nostos bench`: runs a plan with its output discarded, and says where the time goes.
#include <fmt/format.h>

#include <algorithm>
#include <ctime>

#include "apps/common/source_files.h"
#include "apps/nostos/plans.h"

namespace nostos {
namespace {

constexpr std::size_t kManyThreads = 32;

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

/// The part of a node's time that only one thread at a time can spend.
Duration serialTime(const NodeStatistics& node) { return node.busy - node.decoding; }

double percentOf(Duration time, const RunFigures& figures) {
  Duration total = 1;
  for (const NodeStatistics& node : figures) total += node.busy;
  return 100 * static_cast<double>(time) / static_cast<double>(total);
}

void printOperators(RunFigures figures) {
  constexpr std::string_view kLine = "{:<24} {:<18} {:>12} {:>12} {:>10} {:>6} {:>7} {:>8}\n";
  std::ranges::stable_sort(figures, std::greater(), &NodeStatistics::busy);
  const auto shareOf = [&](Duration time) { return percentOf(time, figures); };
  fmt::print("\nTime for each operator\n");
  fmt::print(kLine, "name", "operator", "rows in", "rows out", "time", "share", "serial", "ns/row");
  for (const NodeStatistics& node : figures) {
    const std::uint64_t rows = node.role == NodeStatistics::Role::Source ? node.source.rows : node.rowsIn;
    const auto busy = static_cast<double>(node.busy);
    fmt::print(kLine, node.name, node.kind, countText(rows), countText(node.rowsOut), latencyText(busy),
               fmt::format("{:.0f}%", shareOf(node.busy)), fmt::format("{:.0f}%", shareOf(serialTime(node))),
               rows == 0 ? "-" : fmt::format("{:.1f}", busy / static_cast<double>(rows)));
  }
}

void printCeiling(const RunFigures& figures) {
  if (figures.empty()) return;
  const NodeStatistics& largest = *std::ranges::max_element(figures, {}, serialTime);
  const double share = percentOf(std::max<Duration>(serialTime(largest), 1), figures);
  fmt::print(
      "The largest serial stage is {} '{}', with {:.1f}% of the operators' time.\n"
      "So the ceiling on any number of cores is {:.1f} times the speed of one.\n",
      largest.kind, largest.name, share, 100 / share);
}

/// On few threads a cheap operator stays whole. This run divides the work as a large machine would, on the same
/// threads.
RunResult runDivided(const PlanOptions& options, const PreparedQuery& plan) {
  const std::shared_ptr<void> realThreads = Engine::allowThreads(options.threads);
  return execute({.threads = kManyThreads, .batchRows = options.batchRows},
                 [&](const Engine& /*engine*/) { return plan; });
}

}  // namespace

void benchPlan(const PlanOptions& options) {
  const std::clock_t began = std::clock();
  PreparedQuery plan;
  const RunResult run = execute(options, [&](const Engine& engine) {
    plan = loadPlan(engine, options);
    plan.discardOutput();
    return plan;
  });
  fmt::print("{}CPU time: {:.2f} s\n", summaryText(run), static_cast<double>(std::clock() - began) / CLOCKS_PER_SEC);
  printLatencies(run.figures);
  printOperators(run.figures);
  fmt::print("\n");
  const bool canRepeat = !anyLive(plan.sinks) && options.speed == 0 && options.stateDirectory.empty() &&
                         options.replayDirectory.empty() && !run.stopped;
  if (!canRepeat || options.threads >= kManyThreads) return printCeiling(run.figures);
  const RunResult divided = runDivided(options, plan);
  fmt::print("A second run divided the work as on {} threads.\n", kManyThreads);
  printCeiling(divided.figures);
}

}  // namespace nostos
