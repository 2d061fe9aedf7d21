// What a host shows of an alert: the rows that it judges, and the numbers that it compares them with.
#include <algorithm>

#include "nostos/inspection.h"
#include "nostos/text.h"
#include "operators/alerts/alerts.h"
#include "operators/expressions/expression.h"

namespace nostos {
namespace {

/// A comparison converts a whole number, if the other side is none.
const Expression& unconverted(const Expression& value) {
  return value.function == "todouble" ? *value.arguments[0] : value;
}

void addThresholds(const Expression& condition, bool fires, AlertDescription& alert) {
  if (condition.function == "and" || condition.function == "or" || condition.function == "not") {
    for (const ExpressionPtr& term : condition.arguments) addThresholds(*term, fires, alert);
  }
  if (!condition.function.starts_with('<') && !condition.function.starts_with('>')) return;
  for (std::size_t side = 0; side < 2; ++side) {
    const Expression& column = unconverted(*condition.arguments[side]);
    const Value& bound = condition.arguments[1 - side]->constant;
    if (column.kind != Expression::Kind::Column || !isNumeric(column.type)) continue;
    if (const auto* real = std::get_if<double>(&bound)) alert.thresholds.push_back({column.column, *real, fires});
    if (const auto* whole = std::get_if<std::int64_t>(&bound))
      alert.thresholds.push_back({column.column, static_cast<double>(*whole), fires});
  }
}

}  // namespace

std::optional<AlertDescription> describeAlert(const Stream& stream) {
  // SQL names the keys and reports in a projection behind it.
  const PlanNodePtr& node = stream.node->projection ? stream.node->inputs[0].node : stream.node;
  const auto* maker = node->makeOperator.target<AlertMaker>();
  if (maker == nullptr || !sameName(node->label, stream.node->label)) return std::nullopt;
  const AlertPlan& plan = maker->plan;
  const Schema& columns = stream.info.schema;
  const std::size_t state = plan.keys.size() + 1;
  if (columns.size() < state + 3 || columns[state].name != "state" || columns[state + 1].name != "since")
    return std::nullopt;

  AlertDescription alert{node, node->inputs[0].node->inputs[0], plan.keys};
  for (const InputColumn& read : node->reads) {
    const bool isKnown =
        std::ranges::count(alert.keys, read.column) + std::ranges::count(alert.columns, read.column) > 0;
    if (!isKnown && read.column < alert.readings.info.schema.size()) alert.columns.push_back(read.column);
  }
  if (plan.fire) addThresholds(*foldConstants(plan.fire), true, alert);
  if (plan.resolve) addThresholds(*foldConstants(plan.resolve), false, alert);
  return alert;
}

}  // namespace nostos
