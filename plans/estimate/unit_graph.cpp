#include "plans/estimate/unit_graph.h"

#include <absl/container/flat_hash_map.h>
#include <fmt/format.h>

#include <algorithm>
#include <set>

#include "nostos/text.h"

namespace nostos {
namespace {

using Links = std::vector<std::vector<std::size_t>>;

constexpr double kLargest = 1e15;
constexpr double kSmallest = 1e-15;

void require(bool holds, const Unit& unit, std::string_view otherwise) {
  if (!holds) throw UsageError(fmt::format("unit '{}' {}", unit.name, otherwise));
}

void requireRange(const Unit& unit, std::string_view figure, double value, double least, double most = kLargest) {
  if (value >= least && value <= most) return;
  require(false, unit, fmt::format("has '{}' of {:g}, but it must be from {:g} to {:g}", figure, value, least, most));
}

void checkFigures(const Unit& unit) {
  requireRange(unit, "p", unit.p, 0);
  requireRange(unit, "pEvent", unit.pEvent, 0);
  requireRange(unit, "emits", unit.emits, 1);
  requireRange(unit, "lasts", unit.lasts, 0);
  requireRange(unit, "passes", unit.passes, kSmallest, 1);
  if (unit.inputs.empty()) {
    require(unit.rate != 0, unit, "has no inputs, so it needs a 'rate' above zero");
    return requireRange(unit, "rate", unit.rate, kSmallest);
  }
  require(unit.rate == 0, unit, "has both inputs and a 'rate', but its rate follows from theirs");
  require(std::ranges::any_of(unit.inputs, triggers), unit, "needs 'events' or 'seconds' above zero on an input");
  for (const UnitInput& input : unit.inputs) {
    require(input.events == 0 || input.seconds == 0, unit,
            fmt::format("has both 'events' and 'seconds' on its input from '{}'; give one", input.from));
    requireRange(unit, "events", static_cast<double>(input.events), 0);
    requireRange(unit, "least", static_cast<double>(input.least), 0);
    requireRange(unit, "seconds", input.seconds, input.seconds == 0 ? 0 : kSmallest);
    requireRange(unit, "wait", input.wait, 0 - input.seconds);
  }
}

Links resolveNames(const std::vector<Unit>& graph) {
  absl::flat_hash_map<std::string, std::size_t> positions;
  std::vector<std::string> names;
  for (const Unit& unit : graph) {
    require(positions.emplace(unit.name, names.size()).second, unit, "is declared twice");
    names.push_back(unit.name);
  }
  Links from;
  for (const Unit& unit : graph) {
    from.emplace_back();
    for (const UnitInput& input : unit.inputs) {
      const auto found = positions.find(input.from);
      if (found == positions.end()) require(false, unit, "reads an " + unknownName("unit", input.from, names));
      from.back().push_back(found->second);
    }
  }
  return from;
}

/// Every unit that could not be placed reads another such unit, so walking upstream comes round.
[[noreturn]] void reportCycle(const std::vector<Unit>& graph, const Links& from,
                              const std::vector<std::size_t>& unplacedInputs) {
  const auto isUnplaced = [&](std::size_t unit) { return unplacedInputs[unit] > 0; };
  std::size_t unit = 0;
  while (!isUnplaced(unit)) ++unit;
  const auto upstream = [&](std::size_t reader) { return *std::ranges::find_if(from[reader], isUnplaced); };
  for (std::set<std::size_t> seen; seen.insert(unit).second;) unit = upstream(unit);
  std::vector<std::string> names{graph[unit].name};
  for (std::size_t next = upstream(unit); next != unit; next = upstream(next)) names.push_back(graph[next].name);
  names.push_back(graph[unit].name);
  throw UsageError(fmt::format("the units form a cycle: {}", fmt::join(names.rbegin(), names.rend(), " -> ")));
}

}  // namespace

UnitGraph::UnitGraph(const std::vector<Unit>& graph) {
  if (graph.empty()) throw UsageError("the graph has no units");
  const Links declared = resolveNames(graph);
  Links readers(graph.size());
  std::vector<std::size_t> unplacedInputs;
  // Taking the first of those that are ready keeps the declared order where it is valid.
  std::set<std::size_t> ready;
  for (std::size_t unit = 0; unit < graph.size(); ++unit) {
    for (const std::size_t input : declared[unit]) readers[input].push_back(unit);
    unplacedInputs.push_back(declared[unit].size());
    if (declared[unit].empty()) ready.insert(unit);
  }
  std::vector<std::size_t> positions(graph.size());
  while (!ready.empty()) {
    const std::size_t unit = ready.extract(ready.begin()).value();
    positions[unit] = units.size();
    if (readers[unit].empty()) outputs.push_back(units.size());
    units.push_back(graph[unit]);
    from.emplace_back();
    for (const std::size_t input : declared[unit]) from.back().push_back(positions[input]);
    for (const std::size_t reader : readers[unit]) {
      if (--unplacedInputs[reader] == 0) ready.insert(reader);
    }
  }
  if (units.size() < graph.size()) reportCycle(graph, declared, unplacedInputs);
  for (const Unit& unit : units) checkFigures(unit);
}

std::vector<std::string> UnitGraph::pathTo(std::size_t unit,
                                           const std::function<std::size_t(std::size_t)>& inputOf) const {
  std::vector<std::string> names{units[unit].name};
  while (!from[unit].empty()) {
    unit = from[unit][inputOf(unit)];
    names.push_back(units[unit].name);
  }
  std::ranges::reverse(names);
  return names;
}

}  // namespace nostos
