#include "operators/rows/row_operators.h"

namespace nostos {
namespace {

class CalcLatency final : public Operator {
 public:
  void process(const Input& input, Output& output) override {
    Batch batch = input.batch();
    if (batch.empty()) return;
    Column latency(Type::Long);
    latency.words.resize(batch.size(), output.now() - input.arrival);
    batch.columns.push_back(share(std::move(latency)));
    output.emit(std::move(batch));
  }
};

}  // namespace

OperatorSpec calcLatencySpec() {
  return {.name = "CALCLATENCY",
          .help =
              "Appends `latency_ns`: now minus the arrival of the last event that the row needed. It is the one "
              "value that differs from run to run.",
          .example = "timed = CALCLATENCY(plant)",
          .bind = [](const Call& call) {
            PlanNode node = call.node();
            node.outputs[0].schema.push_back({"latency_ns", Type::Long});
            node.copiesColumnsOf(0);
            node.lineage->emplace_back();
            node.stateless = true;
            node.makeOperator = [](const ColumnUse& /*use*/) { return std::make_unique<CalcLatency>(); };
            return node;
          }};
}

}  // namespace nostos
