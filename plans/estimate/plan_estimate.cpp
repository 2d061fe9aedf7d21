#include "plans/estimate/plan_estimate.h"

#include <fmt/format.h>

#include <set>

#include "connectors/endpoints.h"
#include "nostos/timing.h"
#include "operators/catalogue/durations.h"
#include "plans/estimate/stream_clock.h"
#include "plans/estimate/workload.h"
#include "plans/optimizer/plan_graph.h"

namespace nostos {
namespace {

/// A node's output, in event time.
struct Modelled {
  std::string unit;
  double rate = 0;
  StreamClock clock;
  /// The step of a window upstream that nothing has waited for yet.
  double window = 0;
  /// How long the end of an open row stays unknown.
  double openFor = 0;
  std::set<const PlanNode*> sources;
  /// The unit before it that gives nothing until the input ends, if there is one.
  std::string holder{};
};

struct Port {
  const Modelled* stream;
  Timing::Port use;
  /// The stream's clock, once its rows have been merged with the other ports'.
  StreamClock clock;
};

/// When another port lets a row of `mine` pass. An earlier port may still bring a row of the same instant.
double passedBy(const Modelled& mine, const Modelled& other, bool otherIsEarlier) {
  const double ahead = mine.clock.start - other.clock.start;
  if (mine.sources != other.sources || mine.sources.size() > 1) return other.clock.reachesUnaligned(ahead);
  const bool mustPass = otherIsEarlier || other.clock.tick > mine.clock.tick;
  return other.clock.reaches(ahead + (mustPass ? StreamClock::kJustPast : 0));
}

/// A merge's heartbeat is that of its slowest port.
void merge(std::vector<Port>& ports) {
  const auto lateness = [](const StreamClock& clock) { return clock.reaches(StreamClock::kJustPast) - clock.start; };
  for (std::size_t i = 0; i < ports.size(); ++i) {
    StreamClock& clock = ports[i].clock;
    for (std::size_t j = 0; j < ports.size(); ++j) {
      if (i == j) continue;
      clock.leaves = std::max(clock.leaves, passedBy(*ports[i].stream, *ports[j].stream, j < i));
      const StreamClock& other = ports[j].stream->clock;
      if (lateness(other) <= lateness(clock)) continue;
      clock.tick = std::min(other.tick, std::max(clock.tick, other.idle));
      clock.lag = other.lag + clock.start - other.start;
      clock.base = other.base;
    }
  }
}

StreamClock after(const Timing& timing, StreamClock clock, double openFor) {
  if (timing.step > 0) clock.moveInStepsOf(secondsOf(timing.step));
  clock.start += secondsOf(timing.shift + timing.deadline);
  clock.lag += secondsOf(timing.lag) + secondsOf(timing.deadline);
  if (timing.waits == Timing::Waits::Never) return clock;
  const double ahead = (timing.waits == Timing::Waits::ForEnd ? openFor : 0) +
                       (timing.waits == Timing::Waits::ForStart ? 0 : StreamClock::kJustPast);
  clock.leaves = std::max(clock.leaves, clock.reaches(ahead));
  return clock;
}

class Translation {
 public:
  Translation(const std::vector<PlanNodePtr>& nodes, const EstimateSettings& settings, bool isLucky)
      : isLucky_(isLucky), speed_(settings.speed), workload_(settings) {
    if (!(speed_ > 0)) throw UsageError("the speed must be greater than zero");
    for (const PlanNodePtr& node : nodes) {
      // HEARTBEAT acts on its source, for all readers.
      if (node->timing && node->timing->tick > 0)
        ticks_[node->source ? node.get() : node->inputs[0].node.get()] = secondsOf(node->timing->tick);
      if (!node->sink) continue;
      for (const Stream& input : node->inputs) outputNames_.insert(outputNameOf(*node, input));
    }
    for (const PlanNodePtr& node : nodes) {
      const Timing timing = node->timing ? *node->timing : Timing{};
      node->source ? addSource(node, timing) : node->sink ? addSink(node) : addOperator(node, timing);
    }
  }

  PlanEstimate finish() {
    std::vector<std::string> assumptions = workload_.assumptions();
    if (units_.empty()) throw UsageError("the plan has no result that depends on a source with a time column");
    result_.estimate = estimate(units_);
    result_.estimate.assumptions = std::move(assumptions);
    for (OutputEstimate& output : result_.estimate.outputs) {
      const auto steps = static_cast<double>(output.reactivityLatency.path.size() - 2);
      output.processing += workload_.machine().wake + steps * workload_.machine().handOver;
      if (holders_[output.name].empty()) continue;
      for (Metric* metric : {&output.reactivityLatency, &output.outputLatency, &output.activityLatency})
        *metric = {HUGE_VAL, metric->path, {HUGE_VAL, HUGE_VAL, HUGE_VAL}};
      result_.estimate.warnings.push_back(fmt::format("'{}' gives nothing until the input ends, for which '{}' waits",
                                                      output.name, holders_[output.name]));
    }
    return std::move(result_);
  }

 private:
  Unit& addUnit(const PlanNodePtr& node, const std::string& name) {
    std::string unique = name;
    while ((!node->sink && outputNames_.contains(unique)) || !result_.nodes.emplace(unique, node).second)
      unique = fmt::format("{} #{}", name, ++repeats_[name] + 1);
    return units_.emplace_back(Unit{.name = unique, .needs = Unit::Needs::Each});
  }

  void addSource(const PlanNodePtr& node, const Timing& timing) {
    if (node->outputs[0].isTable) return;
    Unit& unit = addUnit(node, node->source->name());
    const double rate = workload_.rateOf(*node);
    unit.rate = rate * speed_;
    unit.p = workload_.workOf(*node, unit.name).secondsPerRow;
    StreamClock clock{.tick = 1 / rate, .lag = secondsOf(timing.lag), .isLucky = isLucky_};
    if (ticks_.contains(node.get())) clock.tick = std::min(clock.tick, ticks_[node.get()]);
    if (timing.idle > 0) clock.idle = secondsOf(timing.idle) * speed_;
    Modelled& stream = streams_[node.get()] = {unit.name, rate, clock, 0, 0, {node.get()}};
    if (timing.lag <= 0) return;
    // Sorting is a unit of its own, so that it can be named as the one that costs most.
    stream.clock.leaves = clock.reaches(0);
    Unit& sorting = addUnit(node, "lateness of " + stream.unit);
    sorting.inputs = {{.from = std::exchange(stream.unit, sorting.name), .events = 1}};
    sorting.inputs[0].wait = stream.clock.leaves / speed_;
  }

  void addSink(const PlanNodePtr& node) {
    for (const Stream& input : node->inputs) {
      if (!streams_.contains(input.node.get())) continue;
      Unit& unit = addUnit(node, outputNameOf(*node, input));
      holders_[unit.name] = streams_[input.node.get()].holder;
      unit.p = workload_.workOf(*node, unit.name).secondsPerRow;
      unit.inputs = {{.from = streams_[input.node.get()].unit, .events = 1, .wait = workload_.machine().wake}};
    }
  }

  std::vector<Port> portsOf(const PlanNode& node, const Timing& timing) const {
    std::vector<Port> ports;
    for (std::size_t i = 0; i < node.inputs.size(); ++i) {
      const auto found = streams_.find(node.inputs[i].node.get());
      if (found == streams_.end()) continue;
      ports.push_back(
          {&found->second, i < timing.ports.size() ? timing.ports[i] : Timing::Port{}, found->second.clock});
    }
    if (ports.size() == 1) ports[0].use.triggers = true;
    merge(ports);
    return ports;
  }

  void addOperator(const PlanNodePtr& node, const Timing& timing) {
    const std::vector<Port> ports = portsOf(*node, timing);
    if (ports.empty()) return;
    Unit& unit = addUnit(node, node->kind + " " + node->label);
    Modelled output{.unit = unit.name, .clock = {.leaves = -HUGE_VAL}};
    double rowsIn = 0;
    double firings = 0;
    for (const Port& port : ports) {
      const Modelled& stream = *port.stream;
      StreamClock clock = after(timing, port.clock, stream.openFor);
      const double lookingAhead = static_cast<double>(timing.rowsAhead) / stream.rate;
      clock.leaves = std::max(clock.leaves, port.clock.leaves + lookingAhead);
      const bool closesWindow = timing.waits == Timing::Waits::ForInstant && stream.window > 0;
      const double window = closesWindow && port.use.triggers ? stream.window : 0;
      const double waits = port.use.triggers ? clock.leaves - stream.clock.leaves - window : 0;
      unit.inputs.push_back({.from = stream.unit,
                             .events = port.use.triggers && !closesWindow ? timing.rows : 0,
                             .seconds = window / speed_,
                             .wait = waits / speed_ + workload_.machine().handOver,
                             .least = port.use.least});
      rowsIn += stream.rate;
      if (output.holder.empty()) output.holder = stream.holder;
      output.sources.insert(stream.sources.begin(), stream.sources.end());
      if (!port.use.triggers) continue;
      firings += closesWindow ? std::min(1 / window, stream.rate) : stream.rate / static_cast<double>(timing.rows);
      if (clock.leaves > output.clock.leaves) output.clock = clock;
      if (!closesWindow) output.window = std::max({output.window, stream.window, secondsOf(timing.step)});
      output.openFor = std::max(output.openFor, stream.openFor);
    }
    if (output.holder.empty() && node->outputs[0].isTable) output.holder = unit.name;
    output.rate = setWork(unit, *node, timing, {rowsIn, firings, ports[0].stream->rate});
    if (timing.waits == Timing::Waits::ForInstant)
      output.openFor = std::max(output.clock.tick, static_cast<double>(timing.rowsUntilEnd) / output.rate);
    streams_[node.get()] = std::move(output);
  }

  struct Rates {
    double rows;
    double firings;
    double firstInput;
  };

  /// Sets what the unit emits and how long that takes, and returns its output's rate.
  double setWork(Unit& unit, const PlanNode& node, const Timing& timing, const Rates& in) {
    const NodeWork work = workload_.workOf(node, unit.name);
    const double recorded = in.firstInput * (secondsOf(timing.recalls) + secondsOf(timing.lasts));
    const double rowsOut = work.selectivity ? *work.selectivity * in.rows : recorded > 0 ? in.firstInput : in.firings;
    unit.emits = std::max({1.0, rowsOut / in.firings, recorded});
    unit.passes = std::min(1.0, rowsOut / (in.firings * unit.emits));
    unit.lasts = secondsOf(timing.lasts) / speed_;
    // A window's rows are worked on as they come, so only writing its results delays them.
    const bool hasWindow = std::ranges::any_of(unit.inputs, [](const UnitInput& input) { return input.seconds > 0; });
    const double rowsPerFiring = in.rows / in.firings;
    const double delaying = hasWindow ? std::min(unit.emits, rowsPerFiring) : 1;
    unit.p = work.secondsPerRow * delaying;
    unit.pEvent = work.secondsPerRow * std::max(0.0, 1 - delaying / rowsPerFiring);
    return rowsOut;
  }

  bool isLucky_;
  double speed_;
  Workload workload_;
  ByNode<double> ticks_;
  ByNode<Modelled> streams_;
  std::set<std::string> outputNames_;
  /// By output.
  std::map<std::string, std::string> holders_;
  std::map<std::string, std::size_t> repeats_;
  std::vector<Unit> units_;
  PlanEstimate result_;
};

}  // namespace

std::string outputNameOf(const PlanNode& sink, const Stream& input) {
  return sink.inputs.size() > 1 || sink.label.empty() ? input.name : sink.label;
}

PlanEstimate estimatePlan(const std::vector<PlanNodePtr>& nodesInOrder, const EstimateSettings& settings) {
  PlanEstimate worst = Translation(nodesInOrder, settings, false).finish();
  const PlanEstimate best = Translation(nodesInOrder, settings, true).finish();
  for (std::size_t i = 0; OutputEstimate & output : worst.estimate.outputs) {
    const double most = output.reactivityLatency.value;
    const double least = std::min(most, best.estimate.outputs[i++].reactivityLatency.value);
    output.reactivityLatency.range = {least, (least + most) / 2, most};
  }
  return worst;
}

}  // namespace nostos
