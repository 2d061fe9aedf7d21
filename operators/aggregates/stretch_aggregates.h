// Aggregates for an operator that marks out stretches of rows itself, with a slot for each.
#pragma once

#include <deque>

#include "nostos/evaluator.h"
#include "operators/aggregates/aggregates.h"
#include "operators/aggregates/panes.h"

namespace nostos {

class StretchAggregates {
 public:
  /// The results go to the last columns of `results`, of which it has `width`, at the latest by `flush`.
  StretchAggregates(const std::vector<Aggregation>& aggregations, BatchBuilder& results, std::size_t width);

  bool empty() const { return functions_.empty(); }
  /// Computes the arguments for `add`.
  std::vector<ColumnPtr> argumentsOf(const Batch& batch, Output& output);
  Schema argumentSchema() const;

  /// These three do nothing for kNoSlot, which is all that `open` gives if there are no aggregates.
  void add(Slot slot, const Batch& arguments, std::size_t row);
  void emit(Slot slot);
  void drop(Slot& slot);
  Slot open();

  void flush(Output& output);
  void persist(Archive& archive);

 private:
  struct Function {
    std::unique_ptr<Accumulator> accumulator;
    std::vector<const Column*> arguments;
    Column* results;
  };

  std::vector<Function> functions_;
  std::vector<Evaluator> evaluators_;
  /// For each evaluator, the values that the steps add.
  std::deque<Column> added_;
  Column noValues_;
  std::uint32_t addedRows_ = 0;
  std::vector<AggregateStep> steps_;
  SlotPool pool_;
  std::size_t slots_ = 0;
  std::uint64_t position_ = 0;
};

}  // namespace nostos
