// The *horizon* is the first instant after the history, as the sink's input counts time. A row that starts before it
// passes only if it is a state that lasts until then: an alert that is still firing, or a window that live rows may
// join. A row without an end is an event, such as a resolved alert, and that is over.
#include "plans/physical/history_gate.h"

#include <algorithm>

#include "connectors/sources/warm_up.h"
#include "operators/rows/building_blocks.h"
#include "runtime/close_relay.h"

namespace nostos {
namespace {

struct NoOutput final : Output {
  void emit(Batch /*batch*/, std::size_t /*port*/) override {}
  void close(Time /*token*/, Time /*end*/) override {}
  void countFailures(std::size_t /*values*/) override {}
  void countLate(std::size_t /*rows*/) override {}
  void checkMemory(std::size_t /*bytes*/) override {}
  std::size_t batchRows() const override { return 1; }
  std::int64_t now() const override { return 0; }
};

/// What the operator promises under this heartbeat if it holds no rows. A bucket, say, goes back to its beginning.
Time heartbeatAfter(const PlanNode& node, Time heartbeat, Time sourceTime) {
  ColumnUse use;
  for (const Stream& input : node.inputs) use.inputs.emplace_back(input.info.schema.size(), true);
  for (const StreamInfo& output : node.outputs) use.outputs.emplace_back(output.schema.size(), true);
  const std::unique_ptr<Operator> fresh = node.makeOperator(use);
  const std::vector<Batch> none(node.inputs.size());
  NoOutput output;
  fresh->process({.batches = none, .heartbeat = heartbeat, .sourceTime = sourceTime}, output);
  return fresh->heartbeat(heartbeat);
}

/// kInfinity while history is read.
Time horizonOf(const std::vector<PlanNodePtr>& nodesUpTo) {
  ByNode<Time> horizons;
  Time sourceTime = kBeginning;
  for (const PlanNodePtr& node : nodesUpTo) {
    const std::shared_ptr<WarmUp> warmUp = warmUpOf(*node);
    const Time liveFrom = horizons[node.get()] = warmUp ? warmUp->liveFrom.load() : kBeginning;
    if (liveFrom == kInfinity) return kInfinity;
    sourceTime = std::max(sourceTime, liveFrom);
  }
  Time horizon = kBeginning;
  for (const PlanNodePtr& node : nodesUpTo) {
    horizon = horizons.at(node.get());
    for (const Stream& input : node->inputs) horizon = std::max(horizon, horizons.at(input.node.get()));
    if (node->makeOperator && horizon != kBeginning) horizon = heartbeatAfter(*node, horizon, sourceTime);
    horizons[node.get()] = horizon;
  }
  return horizon;
}

class HistoryGate final : public Operator {
 public:
  HistoryGate(const Stream& input, const ColumnSet& kept)
      : upstream_(nodesInOrder({input.node})), held_(input.info.schema, kept) {}

  void process(const Input& input, Output& output) override {
    if (horizon_ == kInfinity) horizon_ = horizonOf(upstream_);
    const Batch rows = withoutPastEvents(input.batch());
    if (isOpen_) {
      for (const Close& close : input.closes) output.close(close.token, close.end);
      if (!rows.empty()) output.emit(rows);
      return;
    }
    if (!rows.empty()) held_.appendRange(rows, 0, rows.size());
    closes_.insert(closes_.end(), input.closes.begin(), input.closes.end());
    if (horizon_ == kInfinity && held_.size() + closes_.size() < sweepAt_) return;
    const bool isKnown = horizon_ != kInfinity;
    const Batch lasting = takeLasting(isKnown ? horizon_ : input.heartbeat);
    isOpen_ = isKnown && input.heartbeat >= horizon_;
    if (lasting.empty()) return;
    const auto isToken = [](Time end) { return end >= kFirstToken && end != kInfinity; };
    const bool mayStillEnd = lasting.ends && std::ranges::any_of(lasting.ends->words, isToken);
    if (isOpen_ || (isKnown && !mayStillEnd)) return output.emit(lasting);
    held_.appendRange(lasting, 0, lasting.size());
    sweepAt_ = 2 * lasting.size() + kFewRows;
  }

  Time heartbeat(Time inputHeartbeat) const override { return isOpen_ ? inputHeartbeat : kBeginning; }

  void persist(Archive& archive) override {
    if (archive.measuring()) return archive.addUnsaved(held_.size() * (held_.kept().size() + 2) * sizeof(Time));
    Batch rows = held_.take();
    archive(horizon_, isOpen_, rows, closes_);
    if (!rows.empty()) held_.appendRange(rows, 0, rows.size());
  }

 private:
  static constexpr std::size_t kFewRows = 1024;

  Batch withoutPastEvents(const Batch& batch) const {
    if (isOpen_ || batch.empty()) return batch;
    Selection kept;
    for (std::uint32_t row = 0; row < batch.size(); ++row) {
      if (batch.start(row) >= horizon_ || batch.end(row) != kInfinity) kept.push_back(row);
    }
    return batch.filter(kept);
  }

  Batch takeLasting(Time until) {
    Batch rows = held_.take();
    writeEnds(rows, std::exchange(closes_, {}));
    Selection kept;
    for (std::uint32_t row = 0; row < rows.size(); ++row) {
      if (rows.end(row) > until) kept.push_back(row);
    }
    return rows.filter(kept);
  }

  std::vector<PlanNodePtr> upstream_;
  Time horizon_ = kInfinity;
  bool isOpen_ = false;
  BatchBuilder held_;
  std::vector<Close> closes_;
  std::size_t sweepAt_ = kFewRows;
};

Stream gated(const Stream& input) {
  PlanNode node = partOf(*input.node, "WARMUP", input);
  node.label = "history";
  node.endHandling = EndHandling::Consumes;
  node.copiesColumnsOf(0);
  node.makeOperator = [input](const ColumnUse& use) { return std::make_unique<HistoryGate>(input, use.outputs[0]); };
  Stream result = input;
  result.node = std::make_shared<const PlanNode>(std::move(node));
  result.port = 0;
  return result;
}

}  // namespace

Roots withHistoryGates(const Roots& roots) {
  ByNode<bool> isWarmed;
  return rebuild(roots, [&](const PlanNodePtr& node, const PlanNode& /*original*/) -> Stream {
    const auto isFed = [&](const Stream& input) { return isWarmed[input.node.get()]; };
    isWarmed[node.get()] = warmUpOf(*node) != nullptr || std::ranges::any_of(node->inputs, isFed);
    if (!node->sink || !isWarmed[node.get()]) return {node};
    PlanNode sink = *node;
    for (Stream& input : sink.inputs) {
      if (isFed(input)) input = gated(input);
    }
    return {std::make_shared<const PlanNode>(std::move(sink))};
  });
}

}  // namespace nostos
