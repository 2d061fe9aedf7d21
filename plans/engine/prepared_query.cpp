// What a host can do with a query before it runs.
#include <algorithm>
#include <numeric>

#include "connectors/sinks/dry_run.h"
#include "connectors/sinks/sink_operators.h"
#include "nostos/query.h"
#include "nostos/text.h"
#include "plans/physical/explain.h"

namespace nostos {
namespace {

class TapSink final : public Sink {
 public:
  explicit TapSink(Tap tap) : tap_(std::move(tap)) {}

  void write(const Input& input) override {
    const Batch& all = input.batch();
    Batch shown{.starts = all.starts, .ends = all.ends};
    if (!all.empty()) {
      for (const std::size_t column : tap_.columns) shown.columns.push_back(all.columns[column]);
    }
    tap_.take(shown, input.finished());
  }
  bool tryFlush() override { return true; }
  void flush() override {}
  std::string lane() const override { return "taps"; }

 private:
  Tap tap_;
};

}  // namespace

bool isLiveSource(const PlanNode& node) { return node.source && node.source->isLive(); }

const Stream& PreparedQuery::stream(std::string_view streamName) const {
  const Stream* found = nullptr;
  std::vector<std::string> valid;
  for (const Declaration& declaration : declarations) {
    if (declaration.isSink()) continue;
    valid.push_back(declaration.stream.name);
    if (sameName(declaration.stream.name, streamName)) found = &declaration.stream;
  }
  if (found == nullptr) throw UsageError(unknownName("stream", streamName, valid));
  return *found;
}

void PreparedQuery::tap(Tap tap) {
  const std::size_t width = tap.stream.info.schema.size();
  if (!tap.stream.node || !tap.take || std::ranges::any_of(tap.columns, [&](std::size_t at) { return at >= width; }))
    throw UsageError("a tap needs a stream, a function and positions of that stream's columns");
  if (tap.columns.empty()) {
    tap.columns.resize(width);
    std::iota(tap.columns.begin(), tap.columns.end(), 0);
  }
  PlanNode node;
  node.kind = tap.kind;
  node.label = tap.name.empty() ? tap.stream.name : tap.name;
  node.identity = name + " " + node.label;
  // Otherwise two taps on one stream would be taken for one.
  while (std::ranges::any_of(sinks, [&](const PlanNodePtr& other) { return other->identity == node.identity; }))
    node.identity += " again";
  node.inputs = {tap.stream};
  node.stateless = true;
  node.lineage.emplace();
  node.readsColumns(0, tap.columns);
  makeSink(node, false, [tap](const SinkSettings& /*settings*/) { return std::make_unique<TapSink>(tap); });
  node.sink->isFollowed = std::move(tap.isFollowed);
  sinks.push_back(std::make_shared<const PlanNode>(std::move(node)));
}

void PreparedQuery::write(const std::vector<Stream>& streams, const ResultOutput& output) {
  if (streams.empty()) return;
  for (PlanNode& sink : resultSinks(streams, output.directory, output.format, output.style, output.live))
    sinks.push_back(std::make_shared<const PlanNode>(std::move(sink)));
}

void PreparedQuery::discardOutput() {
  for (const PlanNodePtr& sink : std::exchange(sinks, {})) {
    for (const Stream& input : sink->inputs) {
      PlanNode discard = *sink;
      discard.inputs = {input};
      discard.files.clear();
      makeSink(discard, sink->endHandling == EndHandling::Reads, [](const SinkSettings& /*settings*/) {
        return std::make_unique<TapSink>(Tap{.take = [](const Batch& /*batch*/, bool /*finished*/) {}});
      });
      if (sink->inputs.size() > 1) discard.label = input.name;
      sinks.push_back(std::make_shared<const PlanNode>(std::move(discard)));
    }
  }
}

void PreparedQuery::dryRun(const std::vector<Stream>& shown, bool live) { sinks = dryRunSinks(sinks, shown, live); }

std::string PreparedQuery::explain(bool asGraphviz) const {
  const PhysicalPlan physical = makePhysicalPlan(sinks, {{rewrite, share}});
  return asGraphviz ? explainGraphviz(sinks, physical) : explainText(sinks, physical);
}

}  // namespace nostos
