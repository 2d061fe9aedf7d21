#include "operators/combining/join_condition.h"

#include <algorithm>
#include <cmath>

#include "operators/expressions/expression.h"
#include "operators/expressions/kernel.h"
#include "operators/expressions/syntax.h"

namespace nostos {
namespace {

/// The side that all of an expression's columns come from.
std::optional<std::size_t> sideOf(const Expression& expression, std::size_t leftWidth) {
  const std::vector<std::size_t> columns = columnsOf(expression);
  const auto left = std::ranges::count_if(columns, [&](std::size_t column) { return column < leftWidth; });
  if (columns.empty() || (left != 0 && left != std::ssize(columns))) return std::nullopt;
  return left != 0 ? 0 : 1;
}

bool storedAlike(Type a, Type b) { return a == b || (isIntegral(a) && isIntegral(b)); }

/// The comparison in a term that SQL spells IS NOT DISTINCT FROM: NOT coalesce(a != b, isNull(a) != isNull(b)).
const Expression* comparisonOfSameness(const Expression& term) {
  if (term.function != "not" || term.arguments[0]->function != "coalesce") return nullptr;
  const std::vector<ExpressionPtr>& choices = term.arguments[0]->arguments;
  if (choices.size() != 2 || (choices[0]->function != "!=" && choices[0]->function != kDiffers) ||
      choices[1]->function != "!=")
    return nullptr;
  for (const std::size_t side : {0, 1}) {
    const Expression& test = *choices[1]->arguments[side];
    if (test.function != "isnull" ||
        expressionIdentity(*test.arguments[0]) != expressionIdentity(*choices[0]->arguments[side]))
      return nullptr;
  }
  return choices[0].get();
}

/// Null and NaN become zero, or empty text, so that they have a key.
ExpressionPtr alwaysMatchable(const ExpressionPtr& value) {
  const auto run = [](KernelRun& call) {
    const Column& values = *call.arguments[0];
    call.result.truncate(0);
    for (std::size_t row = 0; row < call.rows; ++row) {
      if (values.type == Type::String) {
        call.result.appendText(values.isNull(row) ? "" : values.text(row));
      } else {
        const bool isOdd = values.isNull(row) || (values.type == Type::Double && std::isnan(values.real(row)));
        call.result.appendInteger(isOdd ? 0 : values.integer(row));
      }
    }
  };
  return callExpression({.run = run, .readsNulls = true, .name = "matchable"}, value->type, {value});
}

}  // namespace

void setJoinOperator(PlanNode& node, const JoinCondition& condition,
                     const std::function<std::unique_ptr<Operator>(const JoinCondition&, const ColumnUse&)>& make) {
  node.makeOperator = std::bind_front(make, condition);
  if (condition.looseKeys == 0) return;
  JoinCondition earlier = condition;
  for (std::vector<ExpressionPtr>& keys : earlier.keys) keys.resize(keys.size() - condition.looseKeys);
  node.form = "loose-keys";
  node.earlierForms[""] = std::bind_front(make, earlier);
}

JoinCondition::JoinCondition(const ExpressionPtr& predicate, PlanNode& node)
    : schemas{node.inputs[0].info.schema, node.inputs[1].info.schema} {
  const std::size_t leftWidth = schemas[0].size();
  for (const std::size_t column : columnsOf(*predicate)) node.reads.push_back(ownColumn(column));
  const auto addKey = [&](const Expression& comparison) {
    const std::vector<ExpressionPtr>& sides = comparison.arguments;
    const auto first = storedAlike(sides[0]->type, sides[1]->type) ? sideOf(*sides[0], leftWidth) : std::nullopt;
    if (!first || sideOf(*sides[1], leftWidth) != 1 - *first) return false;
    keys[0].push_back(sides[*first]);
    keys[1].push_back(substituteColumns(sides[1 - *first], [&](const Expression& column) {
      return columnExpression(column.column - leftWidth, column.type);
    }));
    return true;
  };
  std::vector<ExpressionPtr> others;
  for (const ExpressionPtr& term : conjunctsOf(predicate)) {
    if (term->kind == Expression::Kind::Constant && term->constant == Value(true)) continue;
    if (term->function != "=" || !addKey(*term)) others.push_back(term);
  }
  for (const ExpressionPtr& term : others) {
    const Expression* comparison = comparisonOfSameness(*term);
    if (comparison == nullptr || !addKey(*comparison)) continue;
    for (std::vector<ExpressionPtr>& own : keys) own.back() = alwaysMatchable(own.back());
    ++looseKeys;
  }
  for (const std::size_t side : {0, 1}) {
    const EndShape& ends = node.inputs[side].info.ends;
    leavesInOrder[side] = !ends.open && ends.partition.empty() &&
                          (ends.order == EndShape::Order::Ascending || ends.order == EndShape::Order::Tumbling);
  }
  if (!others.empty()) rest = conjunctionOf(others);

  const bool givesBothSides = node.outputs[0].schema.size() > leftWidth;
  for (std::size_t i = 0; i < keys[0].size(); ++i) {
    const Expression& left = *keys[0][i];
    const Expression& right = *keys[1][i];
    if (left.kind != Expression::Kind::Column || right.kind != Expression::Kind::Column) continue;
    node.keys.push_back({{left.column, right.column}, {left.column}});
    if (givesBothSides) node.keys.back().outputs.push_back(leftWidth + right.column);
  }
}

std::vector<Type> JoinCondition::keyTypes() const {
  std::vector<Type> types;
  types.reserve(keys[0].size());
  for (const ExpressionPtr& key : keys[0]) types.push_back(key->type);
  return types;
}

ColumnSet JoinCondition::withThoseTested(ColumnSet kept, std::size_t side) const {
  if (!rest) return kept;
  for (const std::size_t column : columnsOf(*rest)) {
    if (const InputColumn own = ownColumn(column); own.input == side) kept[own.column] = true;
  }
  return kept;
}

std::array<ColumnSet, 2> splitColumns(const ColumnSet& both, std::size_t leftWidth) {
  const auto border = both.begin() + static_cast<std::ptrdiff_t>(leftWidth);
  return {ColumnSet(both.begin(), border), ColumnSet(border, both.end())};
}

}  // namespace nostos
