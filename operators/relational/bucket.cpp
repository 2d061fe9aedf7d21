#include <fmt/format.h>

#include <algorithm>

#include "operators/relational/relational.h"
#include "operators/state/spread_by_batch.h"
#include "operators/windows/window_grid.h"

namespace nostos {
namespace {

class Bucket final : public Operator {
 public:
  Bucket(std::optional<std::size_t> column, const std::optional<ColumnTime>& time, bool tumbles, bool isOfTable)
      : column_(column), tumbles_(tumbles), keepsStarts_(isOfTable && !column), floor_(time) {}

  void process(const Input& input, Output& output) override {
    heartbeat_ = floor_ ? floor_->at(input.heartbeat) : input.finished() ? kInfinity : kBeginning;
    if (keepsStarts_) heartbeat_ = input.heartbeat;
    const Batch& batch = input.batch();
    if (batch.empty()) return;
    Batch result{batch.columns, keepsStarts_ ? batch.starts : startsOf(batch), nullptr};
    if (tumbles_) {
      Column ends = *result.starts;
      for (Time& end : ends.words) ++end;
      result.ends = share(std::move(ends));
    }
    output.emit(std::move(result));
  }

  Time heartbeat(Time /*inputHeartbeat*/) const override { return heartbeat_; }

 private:
  ColumnPtr startsOf(const Batch& batch) const {
    ColumnPtr values = column_ ? batch.columns[*column_] : nullptr;
    if (values && !values->hasNulls() && values->words.back() <= kLastInstant) return values;
    Column starts(Type::Timestamp);
    starts.words.resize(batch.size(), kBeginning);
    // Only an overflow makes such a column null.
    for (std::size_t row = 0; values && row < batch.size(); ++row) {
      const Time beyond = batch.start(row) < 0 ? kMinTime : kLastInstant;
      starts.words[row] = values->isNull(row) ? beyond : std::min(values->integer(row), kLastInstant);
    }
    return share(std::move(starts));
  }

  std::optional<std::size_t> column_;
  bool tumbles_;
  /// Those of a table that is reloaded tell its versions apart.
  bool keepsStarts_;
  std::optional<TimeFloor> floor_;
  Time heartbeat_ = kBeginning;
};

PlanNode asBucket(PlanNode node, std::optional<std::size_t> column, bool tumbles) {
  const Stream& input = node.inputs[0];
  const std::optional<ColumnTime> time = column ? timeOf(input, *column) : std::nullopt;
  node.outputs[0].isTable = !column;
  node.outputs[0].ends = {};
  if (tumbles)
    node.outputs[0].ends = {.order = EndShape::Order::Tumbling, .grid = std::make_shared<const WindowGrid>(1, 1)};
  node.endHandling = EndHandling::Consumes;
  node.stateless = true;
  node.copiesColumnsOf(0);
  if (column) {
    node.times = restartedAt(input, *column);
    node.reads.push_back({0, *column});
    node.timing = share(Timing{.step = std::max<Duration>(time->lag, 0)});
  }
  node.growsWithoutBound = !column && !input.info.isTable;
  node.growthHint = "no time bucket is among its groups, so they stay, and give their results, at the end of input";
  node.makeOperator = [column, time, tumbles, isOfTable = input.info.isTable](const ColumnUse& /*use*/) {
    return spreadByBatch([=] { return std::make_unique<Bucket>(column, time, tumbles, isOfTable); });
  };
  return node;
}

PlanNode bindBucket(const Call& call) {
  const Literal* name = call.find("by");
  if (name == nullptr) return asBucket(call.node(), std::nullopt, true);
  const std::size_t column = findColumn(call.input().schema, *name);
  if (call.input().schema[column].type != Type::Timestamp) name->fail("expected a Timestamp column");
  const std::optional<ColumnTime> time = timeOf(call.inputs[0], column);
  const Stream input = time && time->clock ? call.inputs[0] : inTimeOrder(call.node(), call.inputs[0], column);
  return asBucket(endlessNode(call, {input}), column, true);
}

}  // namespace

Stream restarted(const PlanNode& whole, const Stream& input, std::optional<std::size_t> column) {
  if (column ? isStart(timeOf(input, *column)) : input.info.isTable) return input;
  PlanNode node = partOf(whole, "BUCKET", input);
  node.identity = column ? fmt::format("start at {}", *column) : "table";
  if (column) node.detail = input.info.schema[*column].name;
  return Stream::of(asBucket(std::move(node), column, false));
}

OperatorSpec bucketSpec() {
  return {
      .name = "BUCKET",
      .help =
          "A tumbling window for each value of a time column: a row is valid for one nanosecond from that value. "
          "A window closes once the plan shows that no later row can have its value.",
      .example = "hours = BUCKET({by='hour'}, MAP({expressions=[['timeBucket(ts, \"1h\")', 'hour'], 'temp']}, plant))",
      .parameters = {{"by", "column", "Without it, all rows form one table that the end of input closes."}},
      .bind = bindBucket};
}

}  // namespace nostos
