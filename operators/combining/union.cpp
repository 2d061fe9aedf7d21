#include <algorithm>

#include "operators/combining/combining.h"
#include "operators/expressions/expression.h"
#include "operators/state/column_times.h"

namespace nostos {
namespace {

class Union final : public Operator {
 public:
  Union(const Schema& schema, const ColumnSet& kept) : rows_(schema, kept) {}

  void process(const Input& input, Output& output) override {
    if (input.runs.size() == 1) return output.emit(input.batch(input.runs[0].port));
    for (const RowRun& run : input.runs) rows_.appendRange(input.batch(run.port), run.begin, run.end);
    output.emit(rows_.take());
  }

 private:
  BatchBuilder rows_;
};

ColumnTimes timesOfUnion(const std::vector<Stream>& inputs) {
  ColumnTimes times = timesOf(inputs[0]);
  const auto clockOf = [](const ColumnTime& time) { return time.clock ? expressionIdentity(*time.clock) : ""; };
  for (const Stream& input : inputs) {
    for (std::size_t i = 0; i < times.size(); ++i) {
      const std::optional<ColumnTime> other = timeOf(input, i);
      if (!other) times[i].reset();
      if (times[i] && (!other->clock || clockOf(*other) != clockOf(*times[i])))
        times[i] = ColumnTime{std::max(times[i]->lag, other->lag)};
    }
  }
  return times;
}

}  // namespace

PlanNode asUnion(PlanNode node) {
  node.kind = "UNION";
  alignInputs(node);
  StreamInfo& result = node.outputs[0];
  node.lineage.emplace(result.schema.size());
  for (std::size_t input = 0; input < node.inputs.size(); ++input) {
    const EndShape& ends = node.inputs[input].info.ends;
    if (input > 0 && !endAlike(result.ends, ends)) result.ends = {EndShape::Order::Any, result.ends.open || ends.open};
    for (std::size_t i = 0; i < result.schema.size(); ++i) (*node.lineage)[i].push_back({input, i});
  }
  node.times = timesOfUnion(node.inputs);
  node.filterTargets = *node.lineage;
  for (std::size_t i = 0; i < result.schema.size(); ++i) node.keys.push_back({std::vector(node.inputs.size(), i), {i}});
  node.makeOperator = [schema = result.schema](const ColumnUse& use) {
    return std::make_unique<Union>(schema, use.outputs[0]);
  };
  return node;
}

OperatorSpec unionSpec() {
  return {.name = "UNION",
          .help = "The rows of all inputs in merged order. Columns match by position and take the first input's names.",
          .example = "both = UNION(plant, plant)",
          .maxInputs = OperatorSpec::kManyInputs,
          .bind = [](const Call& call) { return asUnion(call.node()); }};
}

OperatorSpec mergeSpec() {
  OperatorSpec spec = unionSpec();
  spec.name = "MERGE";
  spec.help = "The same as UNION.";
  spec.example = "both = MERGE(plant, plant)";
  return spec;
}

}  // namespace nostos
