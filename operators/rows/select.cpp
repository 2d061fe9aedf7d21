#include "operators/expressions/expression.h"
#include "operators/rows/adaptive_filter.h"
#include "operators/rows/building_blocks.h"
#include "operators/rows/row_operators.h"
#include "operators/state/column_times.h"
#include "operators/state/gathered_output.h"
#include "operators/state/spread_by_batch.h"

namespace nostos {
namespace {

class Select final : public Operator {
 public:
  Select(const ExpressionPtr& predicate, ColumnSet kept) : predicate_(predicate), kept_(std::move(kept)) {}

  void process(const Input& input, Output& output) override {
    if (input.batch().empty()) return;
    emitRows(input.batch(), predicate_.select(input.batch(), output), kept_, output);
  }

 private:
  AdaptiveFilter predicate_;
  ColumnSet kept_;
};

Sieve sieveFor(const ExpressionPtr& predicate) {
  return [filter = std::make_shared<AdaptiveFilter>(predicate)](const Batch& batch) -> const Selection* {
    // A value that fails, or throws, is for the SELECT itself to meet.
    try {
      GatheredOutput counted;
      const Selection& passing = filter->select(batch, counted);
      return counted.failures == 0 ? &passing : nullptr;
    } catch (...) {
      return nullptr;
    }
  };
}

}  // namespace

PlanNode asSelection(PlanNode node, const ExpressionPtr& predicate) {
  node.detail = expressionText(*predicate, node.inputs[0].info.schema);
  node.identity = expressionIdentity(*predicate);
  node.selection = predicate;
  node.stateless = true;
  node.times = timesOf(node.inputs[0]);
  node.copiesColumnsOf(0);
  node.readsColumns(0, columnsOf(*predicate));
  node.makeOperator = [predicate](const ColumnUse& use) {
    return spreadByBatch([predicate, kept = use.outputs[0]] { return std::make_unique<Select>(predicate, kept); }, 0,
                         {std::bind_front(sieveFor, predicate), columnsOf(*predicate)});
  };
  return node;
}

OperatorSpec selectSpec() {
  return {.name = "SELECT",
          .help = "Keeps the rows for which a predicate is true.",
          .example = "hot = SELECT({predicate='temp > 90'}, plant)",
          .parameters = {{"predicate", "predicate", "A row for which it is false or null is dropped.", true}},
          .bind = [](const Call& call) {
            return asSelection(call.node(), call.predicate(call.get("predicate"), call.input().schema));
          }};
}

}  // namespace nostos
