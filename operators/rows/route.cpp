#include "nostos/evaluator.h"
#include "operators/expressions/expression.h"
#include "operators/rows/building_blocks.h"
#include "operators/rows/row_operators.h"

namespace nostos {
namespace {

class Route final : public Operator {
 public:
  Route(const std::vector<ExpressionPtr>& predicates, bool overlapping, std::vector<ColumnSet> kept)
      : predicates_(predicates.begin(), predicates.end()), overlapping_(overlapping), kept_(std::move(kept)) {}

  void process(const Input& input, Output& output) override {
    const Batch& batch = input.batch();
    if (batch.empty()) return;
    routed_.assign(batch.size(), false);
    for (std::size_t port = 0; port < predicates_.size(); ++port) {
      rows_.clear();
      for (const std::uint32_t row : predicates_[port].select(batch)) {
        if (overlapping_ || !routed_[row]) rows_.push_back(row);
        routed_[row] = true;
      }
      output.countFailures(predicates_[port].takeFailures());
      emitRows(batch, rows_, kept_[port], output, port);
    }
    rows_.clear();
    for (std::uint32_t row = 0; row < batch.size(); ++row) {
      if (!routed_[row]) rows_.push_back(row);
    }
    emitRows(batch, rows_, kept_.back(), output, predicates_.size());
  }

 private:
  std::vector<Evaluator> predicates_;
  bool overlapping_;
  std::vector<ColumnSet> kept_;
  std::vector<bool> routed_;
  Selection rows_;
};

PlanNode bindRoute(const Call& call) {
  PlanNode node = call.node();
  std::vector<ExpressionPtr> predicates;
  for (const Literal& text : call.get("predicates").asList()) {
    predicates.push_back(call.predicate(text, call.input().schema));
    node.readsColumns(0, columnsOf(*predicates.back()));
  }
  node.outputs.assign(predicates.size() + 1, call.input());
  node.stateless = true;
  node.copiesColumnsOf(0);
  node.makeOperator = [predicates, overlapping = call.flag("overlappingPredicates", false)](const ColumnUse& use) {
    return std::make_unique<Route>(predicates, overlapping, use.outputs);
  };
  return node;
}

}  // namespace

OperatorSpec routeSpec() {
  return {.name = "ROUTE",
          .help = "Sends each row to the port of the first true predicate, or to the port after the last if none is.",
          .example =
              "level = ROUTE({predicates=['temp > 90', 'temp > 70']}, plant)\n"
              "warm = PROJECT({attributes=['ts', 'temp']}, 1:level)",
          .parameters = {{"predicates", "predicates", "One for each port, from 0.", true},
                         {"overlappingPredicates", "Boolean", "Send a row to every port whose predicate is true."}},
          .bind = bindRoute};
}

}  // namespace nostos
