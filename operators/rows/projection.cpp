// PROJECT, MAP and RENAME, which are one operator underneath.
#include <fmt/format.h>

#include <algorithm>

#include "nostos/evaluator.h"
#include "nostos/text.h"
#include "operators/expressions/expression.h"
#include "operators/rows/building_blocks.h"
#include "operators/rows/row_operators.h"
#include "operators/state/column_times.h"
#include "operators/state/spread_by_batch.h"

namespace nostos {
namespace {

class Projection final : public Operator {
 public:
  Projection(const std::vector<ExpressionPtr>& expressions, const ColumnSet& used) : width_(expressions.size()) {
    for (std::size_t i = 0; i < width_; ++i) {
      if (used[i]) columns_.emplace_back(i, Evaluator(expressions[i]));
    }
  }

  void process(const Input& input, Output& output) override {
    const Batch& batch = input.batch();
    if (batch.empty()) return;
    Batch result{std::vector<ColumnPtr>(width_), batch.starts, batch.ends};
    for (auto& [position, evaluator] : columns_) {
      result.columns[position] = evaluator.evaluate(batch);
      output.countFailures(evaluator.takeFailures());
    }
    output.emit(std::move(result));
  }

 private:
  std::size_t width_;
  std::vector<std::pair<std::size_t, Evaluator>> columns_;
};

EndShape projectedShape(EndShape shape, const std::vector<ExpressionPtr>& expressions) {
  for (std::size_t& column : shape.partition) {
    const auto copy = std::ranges::find_if(expressions, [&](const ExpressionPtr& expression) {
      return expression->kind == Expression::Kind::Column && expression->column == column;
    });
    if (copy == expressions.end()) return {EndShape::Order::Any, shape.open};
    column = copy - expressions.begin();
  }
  return shape;
}

PlanNode bindProject(const Call& call) {
  std::vector<ExpressionPtr> expressions;
  Schema schema;
  for (const std::size_t column : call.columns("attributes")) {
    schema.push_back(call.input().schema[column]);
    expressions.push_back(columnExpression(column, schema.back().type));
  }
  if (schema.empty()) call.get("attributes").fail("name at least one column");
  return asProjection(call.node(), expressions, schema);
}

PlanNode bindMap(const Call& call) {
  Schema schema = call.flag("keepInput", false) ? call.input().schema : Schema();
  std::vector<ExpressionPtr> expressions = allColumns(schema);
  for (const MapEntry& entry : MapEntry::listOf(call)) {
    expressions.push_back(call.expression(entry.expression, call.input().schema));
    schema.push_back(entry.field(*expressions.back(), call.input().schema));
  }
  return asProjection(call.node(), expressions, schema);
}

PlanNode bindRename(const Call& call) {
  Schema schema = call.input().schema;
  if (const Literal* given = call.find("aliases")) {
    const std::vector<Literal> aliases = given->asList();
    if (call.flag("pairs", false)) {
      if (aliases.size() % 2 != 0) given->fail("with pairs=true, each old name needs a new one after it");
      for (std::size_t i = 0; i < aliases.size(); i += 2) {
        schema[findColumn(call.input().schema, aliases[i])].name = aliases[i + 1].asString();
      }
    } else if (aliases.size() != schema.size()) {
      given->fail(fmt::format("expected {} names, one for each of {}; to rename only some, set pairs=true",
                              schema.size(), fmt::join(columnHeaders(schema), ", ")));
    } else {
      for (std::size_t i = 0; i < aliases.size(); ++i) schema[i].name = aliases[i].asString();
    }
  }
  const Literal* type = call.find("type");
  if (type != nullptr) {
    for (Field& field : schema) field.qualifiers.push_back(type->asString());
  }
  PlanNode node = asProjection(call.node(), allColumns(schema), schema);
  if (type != nullptr) node.outputs[0].typeName = type->asString();
  return node;
}

}  // namespace

std::vector<MapEntry> MapEntry::listOf(const Call& call) {
  std::vector<MapEntry> entries;
  for (const Literal& item : call.get("expressions").asList()) {
    const std::vector<Literal> parts = item.asList();
    if (parts.empty() || parts.size() > 2) item.fail("expected 'expression' or ['expression', 'name']");
    const bool isNamed = parts.size() == 2 && !parts[1].asName().empty();
    entries.push_back({parts[0], isNamed ? std::optional(parts[1].asName()) : std::nullopt});
  }
  if (entries.empty()) call.get("expressions").fail("give at least one expression");
  return entries;
}

Field MapEntry::field(const Expression& compiled, const Schema& input) const {
  const bool isCopy = compiled.kind == Expression::Kind::Column && compiled.column < input.size();
  Field result = isCopy ? input[compiled.column]
                        : Field{.name = expression.asString(), .type = compiled.type, .unit = compiled.unit};
  if (name) result.name = *name;
  return result;
}

PlanNode asProjection(PlanNode node, const std::vector<ExpressionPtr>& expressions, Schema schema) {
  const StreamInfo& input = node.inputs[0].info;
  const std::vector<std::string> headers = columnHeaders(input.schema);
  std::vector<std::string> shown;
  node.identity.clear();
  node.lineage.emplace();
  for (std::size_t i = 0; i < expressions.size(); ++i) {
    const std::string text = expressionText(*expressions[i], headers);
    shown.push_back(sameName(text, schema[i].name) ? text : fmt::format("{} AS {}", text, schema[i].name));
    node.identity += expressionIdentity(*expressions[i]) + ";";
    std::vector<InputColumn>& from = node.lineage->emplace_back();
    for (const std::size_t column : columnsOf(*expressions[i])) from.push_back({0, column});
  }
  node.detail = fmt::format("{}", fmt::join(shown, ", "));
  node.outputs[0].schema = std::move(schema);
  node.outputs[0].ends = projectedShape(input.ends, expressions);
  node.times.clear();
  for (const ExpressionPtr& expression : expressions) node.times.push_back(timeOf(expression, node.inputs[0]));
  node.projection = expressions;
  node.stateless = true;
  node.makeOperator = [expressions](const ColumnUse& use) {
    return spreadByBatch(
        [expressions, used = use.outputs[0]] { return std::make_unique<Projection>(expressions, used); });
  };
  return node;
}

OperatorSpec projectSpec() {
  return {.name = "PROJECT",
          .help = "Keeps some columns. Duplicate rows stay.",
          .example = "temps = PROJECT({attributes=['ts', 'temp']}, plant)",
          .parameters = {{"attributes", "columns", "The columns, in their new order.", true}},
          .bind = bindProject};
}

OperatorSpec mapSpec() {
  return {.name = "MAP",
          .help = "Computes one column for each expression.",
          .example = "kelvin = MAP({expressions=['ts', ['temp + 273.15', 'kelvin']]}, plant)",
          .parameters = {{"expressions", "expressions", "Each is 'expression' or ['expression', 'name'].", true},
                         {"keepInput", "Boolean", "Put the input's columns first."}},
          .bind = bindMap};
}

OperatorSpec renameSpec() {
  return {.name = "RENAME",
          .help = "Gives columns new names, and the stream a name for patterns.",
          .example = "renamed = RENAME({aliases=['temp', 'celsius'], pairs=true, type='reading'}, plant)",
          .parameters = {{"aliases", "names", "A new name for each column."},
                         {"pairs", "Boolean", "Read `aliases` as old name, new name, old name, new name."},
                         {"type", "name", "What a SASE pattern calls this stream."}},
          .bind = bindRename};
}

}  // namespace nostos
