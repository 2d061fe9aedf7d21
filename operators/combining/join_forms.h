// The forms of JOIN beside the general one.
#pragma once

#include "operators/combining/join_index.h"
#include "operators/combining/time_bounds.h"

namespace nostos {

struct JoinPlan {
  Schema output;
  std::array<bool, 2> isTable;
  std::array<bool, 2> isEndlessTable;
  bool open;
  TimeBounds bounds;
};

/// A join's `makeOperator`, by which a rule knows it.
struct JoinMaker {
  std::unique_ptr<Operator> operator()(const ColumnUse& use) const;

  JoinPlan plan;
  JoinCondition condition;
};

/// For two streams whose rows are each forgotten in the order in which they came.
std::optional<PlanNode> joinInQueues(const PlanNode& node);

/// `general` takes the input until the table is complete in its `index`. From then on rows are only looked up there.
std::unique_ptr<Operator> joinWithTable(std::unique_ptr<Operator> general, const JoinIndex& index,
                                        const JoinCondition& condition, std::size_t tableSide, const ColumnSet& used);

}  // namespace nostos
