// A join's predicate, taken apart into the equalities that can be hashed and the rest.
#pragma once

#include <array>
#include <optional>

#include "nostos/evaluator.h"
#include "nostos/plan_node.h"

namespace nostos {

struct JoinCondition {
  /// Splits a predicate over the left columns, then the right. It also notes in the node which columns it reads,
  /// and its keys.
  JoinCondition(const ExpressionPtr& predicate, PlanNode& node);

  /// For a column of both sides side by side: its side, and its position there.
  InputColumn ownColumn(std::size_t column) const {
    return column < schemas[0].size() ? InputColumn{0, column} : InputColumn{1, column - schemas[0].size()};
  }
  std::vector<Type> keyTypes() const;
  /// Those of a side's columns, and the ones that `rest` reads.
  ColumnSet withThoseTested(ColumnSet kept, std::size_t side) const;

  std::array<Schema, 2> schemas;
  /// For each side, expressions over its own columns that must equal the other side's.
  std::array<std::vector<ExpressionPtr>, 2> keys;
  /// The last so many keys stand for IS NOT DISTINCT FROM. They only narrow the search, and `rest` decides.
  std::size_t looseKeys = 0;
  /// Null if the equalities are all.
  ExpressionPtr rest;
  /// For each side, whether its rows soon leave, in the order in which they came.
  std::array<bool, 2> leavesInOrder{};
};

/// Sets the node's operator, and where there are loose keys that of the state which has none.
void setJoinOperator(PlanNode& node, const JoinCondition& condition,
                     const std::function<std::unique_ptr<Operator>(const JoinCondition&, const ColumnUse&)>& make);

/// Splits the use of an output that has the left columns and then the right.
std::array<ColumnSet, 2> splitColumns(const ColumnSet& both, std::size_t leftWidth);

}  // namespace nostos
