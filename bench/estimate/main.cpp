// Prints predicted beside measured latencies as Markdown tables. An argument picks the cases whose name holds it.
#include <fmt/format.h>

#include <algorithm>
#include <cmath>

#include "bench/estimate/trial.h"
#include "bench/measure.h"
#include "nostos/estimate.h"

namespace nostos::bench {
namespace {

constexpr int kRuns = 3;
constexpr int kSeedOfSample = 1;
constexpr int kSeedOfRun = 2;
constexpr std::size_t kComplexity = 3;
/// Waiting dominates a latency that is this many times its processing.
constexpr double kDominates = 5;

struct Cell {
  Metric predicted;
  double measured;
  /// Zero for a count.
  double processing;

  bool mostlyWaiting(double figure) const { return figure > kDominates * processing; }
  bool isNear(double figure) const {
    return mostlyWaiting(figure) ? std::abs(figure / measured - 1) <= 0.15
                                 : figure <= 2 * measured && measured <= 2 * figure;
  }
  bool valueHits() const { return isNear(predicted.value); }
  bool rangeHolds() const { return isNear(std::clamp(measured, predicted.range.least, predicted.range.most)); }
  double width() const { return (predicted.range.most - predicted.range.least) / predicted.range.usual; }
};

std::string figureText(double value) {
  return value >= 1000 ? fmt::format("{:.0f}", value) : fmt::format("{:.3g}", value);
}

std::string cellText(const Cell& cell, double scale) {
  const Range& range = cell.predicted.range;
  const std::string least = figureText(range.least * scale);
  const std::string most = figureText(range.most * scale);
  return fmt::format("{0}{1}{2} / {3}{0}{4}", cell.rangeHolds() ? "" : "**", figureText(range.usual * scale),
                     least == most ? "" : fmt::format(" ({} to {})", least, most), figureText(cell.measured * scale),
                     cell.mostlyWaiting(cell.measured) ? "" : " p");
}

std::vector<Cell> compare(const Case& sample, const Case& run) {
  const OutputEstimate output = estimate(sample.query, {.speed = sample.speed, .learnsFromInput = true}).outputs.at(0);
  const Measured measured = measureInRealTime(run, kRuns);
  std::vector<Cell> cells;
  fmt::print("| {} | {:.0f} |", run.name, measured.rowsPerSecond);
  for (const Metric& metric :
       {output.reactivityLatency, output.outputLatency, output.activityLatency, output.complexity}) {
    const bool isCount = cells.size() == kComplexity;
    cells.push_back({metric, measured.metrics[cells.size()], isCount ? 0 : output.processing});
    fmt::print(" {} |", cellText(cells.back(), isCount ? 1 : 1000));
  }
  fmt::print("\n");
  std::fflush(stdout);
  return cells;
}

void printSummary(const std::vector<std::vector<Cell>>& rows) {
  fmt::print(
      "\n| Metric | The range holds | The single figure hits | Runs with a range | Its median width | Its greatest |\n"
      "|---|---|---|---|---|---|\n");
  for (std::size_t i = 0; const char* name : {"Reactivity", "Output latency", "Activity latency", "Complexity"}) {
    std::size_t holds = 0;
    std::size_t hits = 0;
    std::vector<double> widths;
    for (const std::vector<Cell>& row : rows) {
      holds += row[i].rangeHolds() ? 1 : 0;
      hits += row[i].valueHits() ? 1 : 0;
      if (row[i].width() > 0.01) widths.push_back(row[i].width());
    }
    const auto widthAt = [&](double share) {
      return widths.empty() ? "" : fmt::format("{:.2g}", quantile(widths, share));
    };
    fmt::print("| {0} | {1} of {2} | {3} of {2} | {4} | {5} | {6} |\n", name, holds, rows.size(), hits, widths.size(),
               widthAt(0.5), widthAt(1));
    ++i;
  }
}

}  // namespace
}  // namespace nostos::bench

int main(int count, char** arguments) {
  using namespace nostos::bench;
  std::vector<Case> samples = estimateCases(kSeedOfSample);
  std::vector<Case> runs = estimateCases(kSeedOfRun);
  for (std::vector<Case>* cases : {&samples, &runs}) std::ranges::stable_sort(*cases, {}, &Case::name);
  fmt::print(
      "| Plan | Rows/s | Reactivity | Output latency | Activity latency | Complexity |\n|---|---|---|---|---|---|\n");
  std::vector<std::vector<Cell>> rows;
  for (std::size_t i = 0; i < runs.size(); ++i) {
    if (count < 2 || runs[i].name.find(arguments[1]) != std::string::npos) rows.push_back(compare(samples[i], runs[i]));
  }
  printSummary(rows);
}
