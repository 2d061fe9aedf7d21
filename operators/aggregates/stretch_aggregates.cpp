#include "operators/aggregates/stretch_aggregates.h"

namespace nostos {

StretchAggregates::StretchAggregates(const std::vector<Aggregation>& aggregations, BatchBuilder& results,
                                     std::size_t width) {
  for (const Aggregation& aggregation : aggregations) {
    Function function{aggregation.make(), {}, &results.column(width - aggregations.size() + functions_.size())};
    for (const ExpressionPtr& argument : aggregation.arguments) {
      evaluators_.emplace_back(argument);
      function.arguments.push_back(&added_.emplace_back(typeOf(*argument)));
    }
    if (function.arguments.empty()) function.arguments.push_back(&noValues_);
    functions_.push_back(std::move(function));
  }
}

std::vector<ColumnPtr> StretchAggregates::argumentsOf(const Batch& batch, Output& output) {
  std::vector<ColumnPtr> columns;
  for (Evaluator& evaluator : evaluators_) {
    columns.push_back(evaluator.evaluate(batch));
    output.countFailures(evaluator.takeFailures());
  }
  return columns;
}

Schema StretchAggregates::argumentSchema() const {
  Schema schema;
  for (const Column& column : added_) schema.push_back({.type = column.type});
  return schema;
}

Slot StretchAggregates::open() {
  if (empty()) return kNoSlot;
  const Slot slot = pool_.take();
  slots_ = std::max<std::size_t>(slots_, slot + 1);
  steps_.push_back({AggregateStep::Kind::Clear, slot, slot});
  return slot;
}

void StretchAggregates::add(Slot slot, const Batch& arguments, std::size_t row) {
  if (slot == kNoSlot) return;
  for (std::size_t i = 0; i < added_.size(); ++i) added_[i].appendRow(arguments.column(i), row);
  steps_.push_back({AggregateStep::Kind::Add, slot, slot, addedRows_, addedRows_ + 1});
  ++addedRows_;
}

void StretchAggregates::emit(Slot slot) {
  if (slot != kNoSlot) steps_.push_back({AggregateStep::Kind::Emit, slot, slot});
}

void StretchAggregates::drop(Slot& slot) {
  if (slot == kNoSlot) return;
  steps_.push_back({AggregateStep::Kind::Expire, slot, slot});
  pool_.release(std::exchange(slot, kNoSlot));
}

void StretchAggregates::flush(Output& output) {
  if (steps_.empty()) return;
  const AggregateProgram program{steps_, slots_, slots_, position_};
  for (Function& function : functions_)
    output.countFailures(function.accumulator->run(program, function.arguments, *function.results));
  position_ += std::exchange(addedRows_, 0);
  steps_.clear();
  for (Column& column : added_) column.truncate(0);
}

void StretchAggregates::persist(Archive& archive) {
  archive(pool_, slots_, position_);
  for (Function& function : functions_) function.accumulator->persist(archive);
}

}  // namespace nostos
