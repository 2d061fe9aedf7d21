// One sample has only one beginning, but a plan can begin anywhere in it. So it is started at many places, and each
// start is one draw of how long the first result takes. If the draws end in only a few different results, those are
// rare events, and all that the sample tells is how rare.
#include "plans/estimate/sample_estimate.h"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>

#include "nostos/text.h"
#include "nostos/timing.h"
#include "plans/estimate/plan_estimate.h"
#include "plans/estimate/rehearsal.h"

namespace nostos {
namespace {

/// A further draw lies between the least and the greatest of n with a chance of (n - 1) / (n + 1).
constexpr std::size_t kDraws = 24;
constexpr std::size_t kResultsForChance = 10;
constexpr std::size_t kComplexityDraws = 3;
/// In events pushed, for all of those.
constexpr std::size_t kMostWorkForComplexity = 6'000'000;

struct Draw {
  /// Up to the one that let the result leave.
  Events events;
  Time resultStart;
  /// It begins as far into a window as the sample does.
  bool isInPhase;

  double seconds() const { return secondsOf(events.back().time - events.front().time); }
};

Range rangeOf(std::vector<double> values) {
  std::ranges::sort(values);
  return {values.front(), values[values.size() / 2], values.back()};
}

/// For events that come by chance, the next wait outlasts t with a chance of (1 + t / seen)^-count.
Range rangeOfRare(double first, double seen, std::size_t count) {
  const auto outlastedBy = [&](double chance) {
    return seen * (std::pow(chance, -1.0 / static_cast<double>(count)) - 1);
  };
  return {std::min(first, outlastedBy(0.95)), first, std::max(first, outlastedBy(0.05))};
}

Duration longestStepBefore(const Stream& stream) {
  Duration step = 1;
  for (const PlanNodePtr& node : nodesInOrder({stream.node}))
    step = std::max(step, node->timing ? node->timing->step : 0);
  return step;
}

class Learner {
 public:
  Learner(const SampleRows& sample, const Stream& stream, bool readsEnds, double speed)
      : rehearsal_(sample, stream, readsEnds), speed_(speed) {
    const Events all = sample.events;
    const Time first = all.front().time;
    const Duration step = longestStepBefore(stream);
    const Duration apart = std::max(step, (all.back().time - first) / Duration{kDraws + kDraws / 4} / step * step);
    for (Time from = first; draws_.size() < kDraws; from += apart) {
      // Every other draw is moved by a share of a window. Multiples of the golden ratio spread those evenly.
      const double share =
          draws_.size() % 2 == 0 ? 0 : std::fmod(0.618034 * static_cast<double>(draws_.size() + 1) / 2, 1);
      const Time begin = from + static_cast<Duration>(share * static_cast<double>(step));
      const Events rest(std::ranges::lower_bound(all, begin, {}, &SampleRows::Event::time), all.end());
      const std::optional<Rehearsal::FirstResult> result = rehearsal_.firstResultOf(rest);
      if (!result) break;
      draws_.push_back({rest.first(result->events), result->start, begin == from});
      if (draws_.size() == 1 || result->start != distinct_.back().resultStart) distinct_.push_back(draws_.back());
    }
  }

  /// Returns what the figures rest on.
  std::string apply(OutputEstimate& output) const {
    if (draws_.empty()) return "no result, so the figures are the model's";
    learnOutputLatency(output);
    learnReactivity(output);
    const bool knowsComplexity = learnComplexity(output.complexity);
    return fmt::format("{} different first result{} from {} beginning{}{}{}", distinct_.size(),
                       distinct_.size() == 1 ? "" : "s", draws_.size(), draws_.size() == 1 ? "" : "s",
                       distinct_.size() < kResultsForChance ? ", which is too few for a narrow range" : "",
                       knowsComplexity ? "" : "; too many events to count, so the complexity is the model's");
  }

 private:
  /// Windows that are long for the sample give few draws too, but then each has a result of its own, alike in time.
  bool isRare() const {
    const auto isAlike = [&](const Draw& draw) {
      return !draw.isInPhase || std::abs(draw.seconds() - draws_[0].seconds()) <= 0.1 * draw.seconds();
    };
    return distinct_.size() < kResultsForChance && !(distinct_.size() > 2 && std::ranges::all_of(draws_, isAlike));
  }

  void learnOutputLatency(OutputEstimate& output) const {
    std::vector<double> seconds;
    std::vector<double> inPhase;
    for (const Draw& draw : draws_) {
      seconds.push_back(draw.seconds());
      if (draw.isInPhase) inPhase.push_back(draw.seconds());
    }
    const double seen = secondsOf(draws_.back().events.back().time - draws_[0].events.front().time);
    Range range = isRare() ? rangeOfRare(seconds[0], seen, distinct_.size()) : rangeOf(seconds);
    if (!isRare()) range.usual = rangeOf(inPhase).usual;
    const double lasts = output.activityLatency.value - output.outputLatency.value;
    for (const auto& [metric, more] : {std::pair{&output.outputLatency, 0.0}, {&output.activityLatency, lasts}}) {
      const auto inRealTime = [&, added = more](double time) { return time / speed_ + output.processing + added; };
      metric->range = {inRealTime(range.least), inRealTime(range.usual), inRealTime(range.most)};
      metric->value = metric->range.usual;
    }
  }

  void learnReactivity(OutputEstimate& output) const {
    Range& range = output.reactivityLatency.range;
    double sum = 0;
    for (const Draw& draw : distinct_) {
      const Time decided = draw.events[rehearsal_.awaitedFrom(draw.events, draw.resultStart) - 1].time;
      const double seconds = secondsOf(draw.events.back().time - decided) / speed_ + output.processing;
      range.least = std::min(range.least, seconds);
      range.most = std::max(range.most, seconds);
      sum += seconds;
    }
    const bool hasPhases = !std::ranges::all_of(draws_, &Draw::isInPhase);
    range.usual = isRare() || hasPhases ? (range.least + range.most) / 2 : sum / static_cast<double>(distinct_.size());
    output.reactivityLatency.value = range.most;
  }

  bool learnComplexity(Metric& complexity) const {
    std::vector<double> counts;
    std::size_t work = kMostWorkForComplexity;
    for (const Draw& draw : std::span(distinct_).first(std::min(distinct_.size(), kComplexityDraws))) {
      const Events needed = draw.events.first(rehearsal_.neededFor(draw.events, draw.resultStart));
      const std::optional<std::size_t> fewest = rehearsal_.fewestAmong(needed, work);
      if (!fewest) break;
      counts.push_back(static_cast<double>(*fewest));
    }
    if (counts.empty()) return false;
    complexity.range = rangeOf(counts);
    complexity.value = complexity.range.usual;
    return true;
  }

  Rehearsal rehearsal_;
  double speed_;
  std::vector<Draw> draws_;
  /// The first draw for each result.
  std::vector<Draw> distinct_;
};

std::vector<NodeStatistics> profileOf(const Roots& sinks, const PlanningSettings& planning) {
  PreparedQuery plan{.sinks = sinks, .rewrite = planning.optimizer.rewrite, .share = planning.optimizer.share};
  plan.discardOutput();
  Engine engine({.acceptsLaterQueries = false});
  engine.addPrepared(std::move(plan));
  engine.wait();
  return engine.statistics();
}

}  // namespace

Estimate estimateSinks(const Roots& sinks, const PlanningSettings& planning, EstimateSettings settings) {
  const PhysicalPlan physical = makePhysicalPlan(sinks, planning);
  if (!settings.learnsFromInput) return estimatePlan(physical.nodes, settings).estimate;
  if (!settings.rates.empty() || settings.defaultRate > 0)
    throw UsageError("a sample has rates of its own; give no others");
  const SampleRows sample(sinks);
  settings.rates = sample.rates();
  for (const SampleRows::Source& source : sample.sources) {
    if (source.node->outputs[0].isTable || settings.rates.contains(source.node->source->name())) continue;
    throw UsageError(fmt::format("the sample of '{}' needs rows of at least two times", source.node->source->name()));
  }
  if (settings.profile.empty()) settings.profile = profileOf(sinks, planning);
  Estimate estimate = estimatePlan(physical.nodes, settings).estimate;
  for (const PlanNodePtr& sink : sinks) {
    for (const Stream& input : sink->inputs) {
      const auto output = std::ranges::find(estimate.outputs, outputNameOf(*sink, input), &OutputEstimate::name);
      if (output == estimate.outputs.end()) continue;
      const Learner learner(sample, input, sink->endHandling == EndHandling::Reads, settings.speed);
      estimate.assumptions.push_back(fmt::format("sample: '{}' has {}", output->name, learner.apply(*output)));
    }
  }
  return estimate;
}

}  // namespace nostos
