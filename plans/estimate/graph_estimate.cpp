// Rates, silences and latencies of a graph of units, in topological order.
#include <fmt/format.h>

#include <algorithm>
#include <cmath>

#include "plans/estimate/complexity.h"
#include "plans/estimate/flow.h"

namespace nostos {
namespace {

/// A latency up to a unit, and the input that it comes by.
struct Reach {
  double seconds = 0;
  std::size_t input = 0;
};

struct Solution {
  Flow flow;
  Reach output;
  Reach activity;
  Reach reactivity;
  /// When the last input event that its first result needs happens.
  double inputEnds = 0;
  /// Results a second that its inputs ask for.
  double demand = 0;
};

/// What a unit would do if it had just this input and took no time.
Solution through(const UnitInput& input, std::size_t index, const Solution& from) {
  const auto events = static_cast<double>(input.events);
  const double needed = std::max({1.0, events, static_cast<double>(input.least)});
  const bool isWindow = input.seconds > 0;
  const Flow flow =
      (isWindow ? from.flow.inWindowsOf(input.seconds) : from.flow.inGroupsOf(events, needed)).delayedBy(input.wait);
  const double added = input.wait + (isWindow ? input.seconds : from.flow.offsetOf(needed));
  // What trails the first set upstream gives results here too, unless they need several events or share its window.
  const double setEnds = from.flow.first + from.flow.span();
  const bool trails = needed == 1 && from.activity.seconds > setEnds + input.seconds;
  const double trailing = trails ? from.activity.seconds + added : 0;
  return {.flow = flow,
          .output = {flow.first, index},
          .activity = {std::max(flow.first + flow.span(), trailing), index},
          .reactivity = {from.reactivity.seconds + added, index},
          .inputEnds = from.inputEnds + flow.first - added - from.flow.first};
}

template <class Figure>
const Solution& greatest(const std::vector<Solution>& choices, Figure figure) {
  return *std::ranges::max_element(choices, {}, figure);
}

/// It begins with its latest input and goes on at the pace of its slowest.
Solution ofAll(const std::vector<Solution>& inputs) {
  Solution all = greatest(inputs, [](const Solution& input) { return input.flow.first; });
  const Flow& slowest = greatest(inputs, [](const Solution& input) {
                          return std::pair(-input.flow.resultRate(), input.flow.first);
                        }).flow;
  const double first = std::exchange(all.flow, slowest).first;
  all.flow.first = first;
  all.activity.seconds = std::max(first, slowest.first + slowest.span());
  for (const Solution& input : inputs) {
    all.inputEnds = std::max(all.inputEnds, input.inputEnds);
    if (input.reactivity.seconds > all.reactivity.seconds) all.reactivity = input.reactivity;
  }
  return all;
}

/// It begins with its earliest input, and their rates add up.
Solution ofAny(const std::vector<Solution>& inputs, bool boundsEach) {
  Solution any = greatest(inputs, [](const Solution& input) { return -input.flow.first; });
  if (inputs.size() == 1) return any;
  double rate = 0;
  double headStart = 0;
  for (const Solution& input : inputs) {
    const Flow& flow = input.flow;
    rate += flow.resultRate();
    headStart += flow.resultRate() * (flow.origin - flow.silence() / 2);
    if (boundsEach && input.reactivity.seconds > any.reactivity.seconds) any.reactivity = input.reactivity;
    if (input.inputEnds <= any.inputEnds && input.activity.seconds > any.activity.seconds)
      any.activity = input.activity;
  }
  any.flow.period = any.flow.results / rate;
  any.flow.spacing = std::min(any.flow.spacing, 1 / rate);
  any.flow.origin = std::min(headStart / rate + any.flow.silence() / 2, any.flow.first);
  return any;
}

Solution ofInputs(const UnitGraph& graph, std::size_t index, const std::vector<Solution>& solved) {
  const Unit& unit = graph.units[index];
  if (unit.inputs.empty()) return {.flow = {.period = unit.emits / unit.rate}};
  std::vector<Solution> inputs;
  Reach primed;
  for (std::size_t i = 0; i < unit.inputs.size(); ++i) {
    const UnitInput& input = unit.inputs[i];
    const Solution& from = solved[graph.from[index][i]];
    if (triggers(input)) inputs.push_back(through(input, i, from));
    const double ready = input.least == 0 ? 0 : from.flow.timeOf(static_cast<double>(input.least)) + input.wait;
    if (ready > primed.seconds) primed = {ready, i};
  }
  const bool all = unit.needs == Unit::Needs::All && inputs.size() > 1;
  Solution solution = all ? ofAll(inputs) : ofAny(inputs, unit.needs == Unit::Needs::Each);
  if (const double late = primed.seconds - solution.flow.first; late > 0) {
    solution.flow = solution.flow.delayedBy(late);
    solution.inputEnds += late;
    solution.output = primed;
  }
  return solution;
}

Solution solve(const UnitGraph& graph, std::size_t index, const std::vector<Solution>& solved) {
  const Unit& unit = graph.units[index];
  Solution solution = ofInputs(graph, index, solved);
  Flow& flow = solution.flow;
  solution.demand = flow.resultRate();
  flow = flow.servedIn(unit.p);
  solution.reactivity.seconds += unit.p;
  solution.activity.seconds += unit.p;
  if (unit.passes < 1) {
    // The expected one that passes is the n-th, so the input goes on for that much longer.
    const double first = flow.first;
    flow = flow.inGroupsOf(1 / unit.passes, 1);
    solution.inputEnds += flow.first - first;
  }
  flow.emits = unit.emits;
  solution.output.seconds = flow.first;
  if (flow.first + flow.span() > solution.activity.seconds)
    solution.activity = {flow.first + flow.span(), solution.output.input};
  solution.activity.seconds += unit.lasts;
  if (unit.lasts > 0 && unit.emits >= 2) {
    flow.results *= std::exchange(flow.emits, 1);
    flow.spacing = std::min(unit.lasts / (unit.emits - 1), 1 / flow.rate());
  }
  if (!std::isfinite(solution.activity.seconds + flow.period + flow.rate()))
    throw UsageError(fmt::format("the rates or times up to unit '{}' are too large to compute", unit.name));
  return solution;
}

UnitEstimate describe(const UnitGraph& graph, std::size_t index, const std::vector<Solution>& solved) {
  const Solution& solution = solved[index];
  const std::vector<std::size_t>& from = graph.from[index];
  UnitEstimate figures{.unit = graph.units[index],
                       .inputRate = graph.units[index].rate,
                       .inputSilence = from.empty() ? 1 / solution.demand : HUGE_VAL,
                       .outputRate = solution.flow.rate(),
                       .outputSilence = solution.flow.silence(),
                       .delay = solution.reactivity.seconds};
  for (const std::size_t input : from) {
    figures.inputRate += solved[input].flow.rate();
    figures.inputSilence = std::min(figures.inputSilence, solved[input].flow.silence());
  }
  if (!from.empty()) figures.delay -= solved[from[solution.reactivity.input]].reactivity.seconds;
  figures.load = solution.demand * figures.unit.p + figures.inputRate * figures.unit.pEvent;
  return figures;
}

}  // namespace

Estimate estimate(const std::vector<Unit>& units) {
  const UnitGraph graph(units);
  std::vector<Solution> solved;
  Estimate result;
  for (std::size_t index = 0; index < units.size(); ++index) {
    solved.push_back(solve(graph, index, solved));
    const UnitEstimate& figures = result.units.emplace_back(describe(graph, index, solved));
    if (wholeUp(figures.load) <= 1) continue;
    result.warnings.push_back(fmt::format(
        "'{}' cannot keep up with its input: {:.4g} events a second need {:.1f}% of its time, so its queue and every "
        "latency after it grow without bound",
        figures.unit.name, figures.inputRate, 100 * figures.load));
  }

  const std::vector<Metric> fewest = complexities(graph);
  for (const std::size_t output : graph.outputs) {
    const auto metric = [&](Reach Solution::* figure) {
      const double seconds = (solved[output].*figure).seconds;
      return Metric{seconds,
                    graph.pathTo(output, [&](std::size_t unit) { return (solved[unit].*figure).input; }),
                    {seconds, seconds, seconds}};
    };
    std::size_t costliest = output;
    double processing = graph.units[output].p;
    double windows = 0;
    for (std::size_t unit = output; !graph.from[unit].empty();) {
      windows += graph.units[unit].inputs[solved[unit].reactivity.input].seconds;
      unit = graph.from[unit][solved[unit].reactivity.input];
      processing += graph.units[unit].p;
      if (result.units[unit].delay > result.units[costliest].delay) costliest = unit;
    }
    result.outputs.push_back({graph.units[output].name, metric(&Solution::output), metric(&Solution::activity),
                              metric(&Solution::reactivity), fewest[result.outputs.size()], solved[output].flow.rate(),
                              graph.units[costliest].name, processing});
    // A row may come at any moment of a window.
    Range& reactivity = result.outputs.back().reactivityLatency.range;
    reactivity.least -= windows;
    reactivity.usual -= windows / 2;
    Metric& complexity = result.outputs.back().complexity;
    complexity.range = {complexity.value, complexity.value, complexity.value};
  }
  return result;
}

}  // namespace nostos
