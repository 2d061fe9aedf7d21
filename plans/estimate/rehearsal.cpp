#include "plans/estimate/rehearsal.h"

#include <fmt/format.h>

#include <algorithm>
#include <atomic>
#include <bit>
#include <deque>

#include "connectors/sinks/sink_operators.h"
#include "connectors/sources/bound_source.h"
#include "nostos/timing.h"
#include "operators/rows/building_blocks.h"
#include "plans/engine/push_source.h"
#include "plans/optimizer/plan_graph.h"

namespace nostos {
namespace {

constexpr std::size_t kMostSampleRows = 2'000'000;

class WatchingSink final : public Sink {
 public:
  explicit WatchingSink(std::function<void(const Input&)> watch) : watch_(std::move(watch)) {}

  void write(const Input& input) override {
    if (!input.batch().empty()) watch_(input);
  }
  bool tryFlush() override { return true; }
  void flush() override {}

 private:
  std::function<void(const Input&)> watch_;
};

PlanNode watching(const Stream& stream, bool readsEnds, const std::function<void(const Input&)>& watch) {
  PlanNode node = partOf(*stream.node, "WATCH", stream);
  node.outputs.clear();
  node.stateless = true;
  makeSink(node, readsEnds,
           [watch](const SinkSettings& /*settings*/) { return std::make_unique<WatchingSink>(watch); });
  return node;
}

void pushRows(const NamedInput& input, const Batch& rows) {
  if (!rows.empty()) input.pushColumns(rows.columns);
}

}  // namespace

SampleRows::SampleRows(const std::vector<PlanNodePtr>& roots) {
  PreparedQuery reading;
  std::deque<BatchBuilder> builders;
  std::atomic<std::size_t> total = 0;
  for (const PlanNodePtr& node : nodesInOrder(roots)) {
    if (!node->source) continue;
    if (node->source->isLive() || dynamic_cast<const BoundSource*>(node->source.get()) == nullptr)
      throw UsageError(fmt::format("the source '{0}' needs a sample too, in a regular file: --sample {0}=FILE",
                                   node->source->name()));
    sources.push_back({node});
    BatchBuilder& rows = builders.emplace_back(node->outputs[0].schema);
    const auto keep = [&rows, &total](const Batch& batch, bool /*finished*/) {
      total += batch.size();
      if (total > kMostSampleRows)
        throw UsageError(fmt::format("a sample may have at most {} rows; take its beginning", kMostSampleRows));
      if (!batch.empty()) rows.appendRange(batch, 0, batch.size());
    };
    reading.tap({.stream = Stream::of(node), .take = keep, .name = std::to_string(sources.size())});
  }
  Engine engine({.acceptsLaterQueries = false});
  engine.addPrepared(std::move(reading));
  engine.wait();
  for (std::uint32_t source = 0; source < sources.size(); ++source) {
    const Batch& rows = sources[source].rows = builders[source].take();
    if (sources[source].node->outputs[0].isTable) continue;
    for (std::uint32_t row = 0; row < rows.size(); ++row) events.push_back({rows.start(row), source, row});
  }
  std::ranges::stable_sort(events, {}, &Event::time);
}

std::map<std::string, double> SampleRows::rates() const {
  std::map<std::string, double> found;
  for (const auto& [node, rows] : sources) {
    const Duration span = rows.empty() ? 0 : rows.start(rows.size() - 1) - rows.start(0);
    if (span > 0)
      found[node->source->name()] = static_cast<double>(rows.size() - 1) * kSecond / static_cast<double>(span);
  }
  return found;
}

Rehearsal::Rehearsal(const SampleRows& sample, const Stream& stream, bool readsEnds)
    : sample_(sample), stream_(stream), readsEnds_(readsEnds) {
  stream_.node = rebuild({stream.node}, [&](const PlanNodePtr& node, const PlanNode& /*original*/) -> Stream {
    if (!node->source) return {node};
    const auto position = std::ranges::find(sample.sources, node, &SampleRows::Source::node) - sample.sources.begin();
    SourceDescription description = dynamic_cast<const BoundSource&>(*node->source).plan.input.source;
    description.name = std::to_string(position);
    // Among chosen rows, gaps are no sign of a bad clock.
    description.maxJump = 0;
    return {inputs_[position] = std::make_shared<const PlanNode>(asInput(*node, std::move(description)))};
  })[0];
}

Rehearsal::Run Rehearsal::start(const std::function<PlanNode(const Stream&)>& sinkFor, std::size_t threads) const {
  Run run;
  run.sample_ = &sample_;
  run.engine_ = std::make_unique<Engine>(EngineOptions{.threads = threads, .acceptsLaterQueries = false});
  run.engine_->addPrepared({.sinks = {std::make_shared<const PlanNode>(sinkFor(stream_))}});
  for (const auto& [source, node] : inputs_) {
    const NamedInput input = run.engine_->input(node->source->name());
    if (node->outputs[0].isTable) {
      pushRows(input, sample_.sources[source].rows);
      input.end();
    } else {
      run.inputs_.emplace(source, input);
    }
  }
  if (run.inputs_.size() < inputs_.size()) run.engine_->flush();
  return run;
}

void Rehearsal::Run::push(Events events) {
  for (const auto& [source, input] : inputs_) {
    Selection rows;
    for (const SampleRows::Event& event : events) {
      if (event.source == source) rows.push_back(event.row);
    }
    if (!rows.empty()) pushRows(input, sample_->sources[source].rows.gather(rows));
  }
}

std::optional<Rehearsal::FirstResult> Rehearsal::firstResultOf(Events events) const {
  std::atomic<Time> start = kInfinity;
  // Pushes stretches that double, and returns how many events it took, or zero if `count` did not do.
  const auto pushUntilResult = [&](std::size_t count, std::size_t firstStretch) {
    start = kInfinity;
    const auto note = [&](const Input& input) { start = std::min(start.load(), input.batch().start(0)); };
    Run run = this->start([&](const Stream& stream) { return watching(stream, readsEnds_, note); }, 1);
    std::size_t pushed = 0;
    for (std::size_t upTo = firstStretch; pushed < count && start == kInfinity; upTo *= 2) {
      const std::size_t from = std::exchange(pushed, std::min(upTo, count));
      run.push(events.subspan(from, pushed - from));
      run.engine().flush();
    }
    return start == kInfinity ? 0 : pushed;
  };
  std::size_t enough = pushUntilResult(events.size(), 1);
  if (enough == 0) return std::nullopt;
  const Time first = start;
  for (std::size_t tooFew = std::bit_ceil(enough) / 2; enough - tooFew > 1;) {
    const std::size_t count = (tooFew + enough) / 2;
    (pushUntilResult(count, count) > 0 ? enough : tooFew) = count;
  }
  return FirstResult{first, enough};
}

std::vector<Time> Rehearsal::resultsOf(Events events) const {
  std::vector<Time> starts;
  const auto note = [&](const Input& input) {
    starts.insert(starts.end(), input.batch().starts->words.begin(), input.batch().starts->words.end());
  };
  Run run = start([&](const Stream& stream) { return watching(stream, readsEnds_, note); }, 1);
  run.push(events);
  for (const auto& entry : run.inputs_) entry.second.heartbeat({sample_.events.back().time});
  run.engine().drain();
  return starts;
}

std::size_t Rehearsal::neededFor(Events events, std::optional<Time> start) const {
  std::size_t enough = events.size();
  for (std::size_t tooFew = 0; enough - tooFew > 1;) {
    const std::size_t count = (tooFew + enough) / 2;
    const std::vector<Time> starts = resultsOf(events.first(count));
    (!starts.empty() && starts[0] == start.value_or(starts[0]) ? enough : tooFew) = count;
  }
  return enough;
}

std::size_t Rehearsal::awaitedFrom(Events events, Time start) const {
  const auto looksAhead = [](const PlanNodePtr& node) { return node->timing && node->timing->rowsAhead > 0; };
  // The end of input gives such a result without those rows, and so with another start.
  return neededFor(events,
                   std::ranges::any_of(nodesInOrder({stream_.node}), looksAhead) ? std::nullopt : std::optional(start));
}

std::optional<std::size_t> Rehearsal::fewestAmong(Events events, std::size_t& work) const {
  constexpr std::size_t kWorkOfAStart = 5000;
  std::vector<SampleRows::Event> kept(events.begin(), events.end());
  for (std::size_t stretch = std::bit_floor(kept.size()); stretch > 0; stretch /= 2) {
    for (std::size_t from = 0; from < kept.size();) {
      if (work < kWorkOfAStart + kept.size()) return std::nullopt;
      work -= kWorkOfAStart + kept.size();
      std::vector<SampleRows::Event> fewer(kept.begin(), kept.begin() + static_cast<std::ptrdiff_t>(from));
      const Events rest = Events(kept).subspan(std::min(from + stretch, kept.size()));
      fewer.insert(fewer.end(), rest.begin(), rest.end());
      if (resultsOf(fewer).empty()) {
        from += stretch;
      } else {
        kept = std::move(fewer);
      }
    }
  }
  return kept.size();
}

}  // namespace nostos
