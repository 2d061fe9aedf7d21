#include "operators/combining/join_pairs.h"

#include "operators/expressions/expression.h"

namespace nostos {

void SideKeys::evaluate(const Batch& batch, Output& output) {
  if (batch.empty()) return;
  std::vector<ColumnPtr> values;
  for (Evaluator& evaluator : evaluators_) {
    values.push_back(evaluator.evaluate(batch));
    output.countFailures(evaluator.takeFailures());
  }
  assign(values, batch.size());
}

PairTest::PairTest(const JoinCondition& condition) {
  if (!condition.rest) return;
  rest_.emplace(condition.rest);
  columns_ = columnsOf(*condition.rest);
  gathered_.reserve(columns_.size());
  arguments_.resize(condition.schemas[0].size() + condition.schemas[1].size());
  for (const std::size_t column : columns_) {
    const InputColumn own = condition.ownColumn(column);
    arguments_[column] = &gathered_.emplace_back(condition.schemas[own.input][own.column].type);
  }
}

const Selection& PairTest::select(std::size_t pairs, const Gather& gather, Output& output) {
  for (std::size_t i = 0; i < columns_.size(); ++i) {
    gathered_[i].truncate(0);
    gather(columns_[i], gathered_[i]);
  }
  const Selection& passed = rest_->select(arguments_, pairs);
  output.countFailures(rest_->takeFailures());
  return passed;
}

}  // namespace nostos
