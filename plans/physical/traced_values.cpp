#include "plans/physical/traced_values.h"

#include <algorithm>

#include "operators/expressions/expression.h"

namespace nostos {
namespace {

/// Counts down, so that it stops early in a tree that shares its parts.
bool hasFewTerms(const Expression& expression, int& allowed) {
  --allowed;
  return allowed >= 0 && std::ranges::all_of(expression.arguments,
                                             [&](const ExpressionPtr& each) { return hasFewTerms(*each, allowed); });
}

}  // namespace

TracedValues TracedValues::of(std::vector<ExpressionPtr> values, Stream stream, bool throughBounds) {
  constexpr int kMostTerms = 100;
  while (stream.node->projection || (throughBounds && stream.node->kind == "TIMESTAMPTOPAYLOAD")) {
    const PlanNode& node = *stream.node;
    const std::size_t width = node.inputs[0].info.schema.size();
    const auto madeFrom = [&](const Expression& column) {
      if (node.projection && column.column < kStart) return (*node.projection)[column.column];
      const bool isBound = column.column >= width && column.column < kStart;
      return columnExpression(isBound ? kStart + (column.column - width) : column.column, column.type);
    };
    std::vector<ExpressionPtr> earlier;
    for (const ExpressionPtr& value : values) {
      int allowed = kMostTerms;
      if (!hasFewTerms(*earlier.emplace_back(substituteColumns(value, madeFrom)), allowed))
        return {std::move(values), std::move(stream)};
    }
    values = std::move(earlier);
    stream = Stream(node.inputs[0]);
  }
  return {std::move(values), std::move(stream)};
}

}  // namespace nostos
