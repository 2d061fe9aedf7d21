#include <absl/strings/str_replace.h>
#include <fmt/format.h>

#include <algorithm>

#include "apps/nostos/estimate/report.h"

namespace nostos {
namespace {

using Row = std::vector<std::string>;

/// The first `textColumns` stand at the left, and the figures at the right.
std::string tableOf(const std::vector<Row>& rows, std::size_t textColumns) {
  std::vector<std::size_t> widths(rows[0].size());
  for (const Row& row : rows) {
    for (std::size_t i = 0; i < row.size(); ++i) widths[i] = std::max(widths[i], row[i].size());
  }
  std::string text;
  for (const Row& row : rows) {
    for (std::size_t i = 0; i < row.size(); ++i)
      text += i < textColumns ? fmt::format("{:<{}}  ", row[i], widths[i]) : fmt::format("{:>{}}  ", row[i], widths[i]);
    text.erase(text.find_last_not_of(' ') + 1);
    text += '\n';
  }
  return text;
}

std::string numberText(double value) {
  return value >= 1e3 ? fmt::format("{:.0f}", value) : fmt::format("{:.4g}", value);
}
std::string pathText(const Metric& metric) { return fmt::format("{}", fmt::join(metric.path, " -> ")); }
std::string inWords(const std::string& metric) { return absl::StrReplaceAll(metric, {{"_", " "}}); }

std::string unitKind(const Unit& unit) {
  if (unit.inputs.empty()) return "source";
  const bool all = unit.needs == Unit::Needs::All;
  std::vector<std::string> parts;
  for (const UnitInput& input : unit.inputs) {
    if (input.seconds > 0) parts.push_back("window of " + secondsText(input.seconds));
    if (input.events > 0) parts.push_back(fmt::format("{} event{}", input.events, input.events == 1 ? "" : "s"));
  }
  if (parts.size() > 2) return fmt::format("{} of {} inputs", all ? "all" : "any", parts.size());
  return fmt::format("{}", fmt::join(parts, all ? " and " : " or "));
}

std::string unitTable(const Estimate& estimate) {
  std::vector<Row> rows{{"unit", "takes", "in/s", "out/s", "silence", "load", "adds"}};
  for (const UnitEstimate& each : estimate.units) {
    rows.push_back({each.unit.name, unitKind(each.unit), numberText(each.inputRate), numberText(each.outputRate),
                    secondsText(each.outputSilence), fmt::format("{:.1f}%", 100 * each.load), secondsText(each.delay)});
  }
  return tableOf(rows, 2);
}

/// With a first column for the candidates' labels, unless its `heading` is empty.
std::string outputTable(const EstimateReport& report, const std::string& heading) {
  std::vector<Row> rows{{heading, "output", "reactivity", "output latency", "activity", "complexity", "out/s"}};
  for (const Candidate& candidate : report.candidates) {
    for (const OutputEstimate& output : candidate.estimate.outputs) {
      rows.push_back({candidate.label, output.name, secondsText(output.reactivityLatency.value),
                      secondsText(output.outputLatency.value), secondsText(output.activityLatency.value),
                      numberText(output.complexity.value), numberText(output.rate)});
    }
  }
  if (!heading.empty()) return tableOf(rows, 2);
  for (Row& row : rows) row.erase(row.begin());
  return tableOf(rows, 1);
}

std::string rangeLine(const OutputEstimate& output, const std::string& name, const Metric& metric) {
  const auto text = &metric == &output.complexity ? numberText : secondsText;
  const Range& range = metric.range;
  if (text(range.least) == text(range.most)) return {};
  return fmt::format("  {}: from {} to {}, {} {}\n", inWords(name), text(range.least), text(range.most),
                     &metric == &output.reactivityLatency ? "mean" : "median", text(range.usual));
}

std::string criticalPaths(const Estimate& estimate) {
  std::map<std::string, double> delays;
  for (const UnitEstimate& each : estimate.units) delays[each.unit.name] = each.delay;
  std::string text;
  for (const OutputEstimate& output : estimate.outputs) {
    text += fmt::format("\n{}: '{}' costs most, {} of {}.\n  critical path: {}\n", output.name, output.costliest,
                        secondsText(delays[output.costliest]), secondsText(output.reactivityLatency.value),
                        pathText(output.reactivityLatency));
    for (const auto& [name, metric] : metricsOf(output)) text += rangeLine(output, name, *metric);
    for (const auto& [name, metric] : metricsOf(output)) {
      if (metric->path != output.reactivityLatency.path)
        text += fmt::format("  for {}: {}\n", inWords(name), pathText(*metric));
    }
  }
  return text;
}

std::string verdict(const EstimateReport& report) {
  std::string text = "\n";
  const Candidate& fastest = report.fastest();
  const std::string best = secondsText(fastest.reactivity());
  for (const Candidate& other : report.candidates) {
    if (&other == &fastest) continue;
    const std::string theirs = secondsText(other.reactivity());
    text += theirs == best
                ? fmt::format("{} and {} react alike, within {}.\n", fastest.label, other.label, best)
                : fmt::format("{} reacts faster than {}: {} against {}.\n", fastest.label, other.label, best, theirs);
  }
  return text;
}

std::string pathChanges(const EstimateReport& report) {
  std::string text;
  for (std::size_t i = 1; i < report.candidates.size(); ++i) {
    const Candidate& candidate = report.candidates[i];
    for (const OutputEstimate& output : candidate.estimate.outputs) {
      for (const auto& [name, metric] : report.changedPaths(i, output)) {
        text +=
            fmt::format("Between {} = {} and {}, the critical path for the {} of {} changes to: {}\n", report.swept,
                        report.candidates[i - 1].label, candidate.label, inWords(name), output.name, pathText(*metric));
      }
    }
  }
  return "\n" + (text.empty() ? "No critical path changes.\n" : text);
}

}  // namespace

std::string reportTables(const EstimateReport& report) {
  const Candidate& first = report.candidates[0];
  std::string text;
  if (!report.swept.empty()) {
    text = fmt::format("{}\nAt {} = {}:{}{}", outputTable(report, report.swept), report.swept, first.label,
                       criticalPaths(first.estimate), pathChanges(report));
  } else if (report.candidates.size() > 1) {
    for (const Candidate& each : report.candidates)
      text += fmt::format("In {}:{}\n", each.label, criticalPaths(each.estimate));
    text += outputTable(report, "plan") + verdict(report);
  } else {
    text = fmt::format("{}\n{}{}", unitTable(first.estimate), outputTable(report, ""), criticalPaths(first.estimate));
  }
  std::vector<std::string> assumptions;
  for (const Candidate& candidate : report.candidates) {
    for (const std::string& line : candidate.estimate.assumptions) {
      if (std::ranges::count(assumptions, line) == 0) assumptions.push_back(line);
    }
  }
  return assumptions.empty() ? text : fmt::format("{}\n{}\n", text, fmt::join(assumptions, "\n"));
}

}  // namespace nostos
