#include <fmt/format.h>

#include <set>

#include "apps/nostos/estimate/report.h"
#include "nostos/text.h"

namespace nostos {
namespace {

constexpr std::string_view kMarked = ", color=red, penwidth=2";

/// Marks the critical path of each output's reactivity latency, and fills the unit that costs most on it.
std::string cluster(std::size_t number, const std::string& title, const Estimate& estimate) {
  std::set<std::string> critical;
  std::set<std::string> costliest;
  std::set<std::pair<std::string, std::string>> criticalEdges;
  std::map<std::string, std::string> totals;
  for (const OutputEstimate& output : estimate.outputs) {
    const std::vector<std::string>& path = output.reactivityLatency.path;
    critical.insert(path.begin(), path.end());
    for (std::size_t i = 1; i < path.size(); ++i) criticalEdges.emplace(path[i - 1], path[i]);
    costliest.insert(output.costliest);
    totals[output.name] = "\nreactivity " + secondsText(output.reactivityLatency.value);
  }
  std::string text = fmt::format("  subgraph cluster_{} {{\n    label={};\n", number, graphvizQuoted(title));
  std::map<std::string, std::size_t> positions;
  for (const UnitEstimate& each : estimate.units) {
    const std::string& name = each.unit.name;
    const std::size_t position = positions.emplace(name, positions.size()).first->second;
    text += fmt::format("    u{}_{} [label={}{}{}];\n", number, position,
                        graphvizQuoted(fmt::format("{}\nadds {}{}", name, secondsText(each.delay), totals[name])),
                        critical.contains(name) ? kMarked : "",
                        costliest.contains(name) ? ", style=filled, fillcolor=mistyrose" : "");
    for (const UnitInput& input : each.unit.inputs) {
      const std::size_t from = positions.at(input.from);
      text += fmt::format("    u{0}_{1} -> u{0}_{2} [label=\" {3:.4g}/s\"{4}];\n", number, from, position,
                          estimate.units[from].outputRate, criticalEdges.contains({input.from, name}) ? kMarked : "");
    }
  }
  return text + "  }\n";
}

}  // namespace

std::string reportGraphviz(const EstimateReport& report) {
  std::string text =
      "digraph latency {\n  fontname=Helvetica;\n  node [shape=box, fontname=Helvetica, fontsize=10];\n"
      "  edge [fontname=Helvetica, fontsize=9];\n";
  for (std::size_t number = 0; const Candidate& each : report.candidates)
    text += cluster(number++, report.swept.empty() ? each.label : report.swept + " = " + each.label, each.estimate);
  return text + "}\n";
}

}  // namespace nostos
