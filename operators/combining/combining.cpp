#include "operators/combining/combining.h"

#include <fmt/format.h>

#include "operators/catalogue/builtins.h"
#include "operators/expressions/kernel.h"
#include "operators/expressions/units.h"
#include "operators/rows/building_blocks.h"
#include "operators/windows/window_grid.h"

namespace nostos {
namespace {

/// A bare null has no type of its own.
bool isAlwaysNull(const Stream& stream, std::size_t column) {
  if (!stream.node->projection) return false;
  const Expression& value = *(*stream.node->projection)[column];
  return value.type == Type::Long && isNullLiteral(value);
}

/// The input with its durations in the units of `wanted`, which are no coarser.
Stream withUnits(const PlanNode& whole, const Stream& input, const Schema& wanted) {
  Schema schema = input.info.schema;
  std::vector<ExpressionPtr> columns;
  bool differs = false;
  for (std::size_t i = 0; i < schema.size(); ++i) {
    ExpressionPtr& column = columns.emplace_back(columnOf(schema, i));
    if (!isDuration(*column) || column->unit == wanted[i].unit) continue;
    column = inUnit(column, wanted[i].unit);
    schema[i].type = column->type;
    differs = true;
  }
  return differs ? Stream::of(asProjection(partOf(whole, "MAP", input), columns, schema)) : input;
}

}  // namespace

void alignInputs(PlanNode& node) {
  Schema schema = node.inputs[0].info.schema;
  for (std::size_t input = 1; input < node.inputs.size(); ++input) {
    const Schema& other = node.inputs[input].info.schema;
    if (other.size() != schema.size()) {
      throw PlanError(
          node.place,
          fmt::format("{} needs inputs with the same columns, but input 0 has {} and input {} has {}", node.kind,
                      fmt::join(columnHeaders(schema), ", "), input, fmt::join(columnHeaders(other), ", ")));
    }
    for (std::size_t i = 0; i < schema.size(); ++i) {
      Type& type = schema[i].type;
      if (other[i].unit != 0)
        schema[i].unit = std::min(other[i].unit, schema[i].unit != 0 ? schema[i].unit : kInfinity);
      schema[i].isEventTime = schema[i].isEventTime && other[i].isEventTime;
      if (type == other[i].type || isAlwaysNull(node.inputs[input], i)) continue;
      const auto isNullThere = [&](const Stream& earlier) { return isAlwaysNull(earlier, i); };
      if (std::ranges::all_of(std::span(node.inputs).first(input), isNullThere)) {
        type = other[i].type;
        continue;
      }
      if (!isNumeric(type) || !isNumeric(other[i].type)) {
        throw PlanError(
            node.place,
            fmt::format("{} matches columns by position, but '{}' is a {} and '{}' of input {} is a {}", node.kind,
                        schema[i].name, typeName(type), other[i].name, input, typeName(other[i].type)));
      }
      type = isIntegral(type) && isIntegral(other[i].type) ? Type::Long : Type::Double;
    }
  }
  std::vector<Type> types;
  for (const Field& field : schema) types.push_back(field.type);
  node.outputs = {node.inputs[0].info};
  node.outputs[0].schema = schema;
  for (Stream& input : node.inputs) {
    input = withTypes(node, withUnits(node, input, schema), types);
    node.outputs[0].isTable = node.outputs[0].isTable && input.info.isTable;
  }
}

Schema sideBySide(const StreamInfo& left, const StreamInfo& right) {
  Schema schema = left.schema;
  for (const Field& field : right.schema) {
    schema.push_back(field);
    if (field.type == Type::Timestamp && field.unit == 0 && right.unit != left.unit) schema.back().unit = right.unit;
  }
  return schema;
}

bool endAlike(const EndShape& a, const EndShape& b) {
  if (a.order != b.order) return false;
  return a.endless() || (a.order == EndShape::Order::Tumbling && *a.grid == *b.grid);
}

void addCombiningOperators(Catalogue& catalogue) {
  for (const auto make : {unionSpec, mergeSpec, joinSpec, leftJoinSpec, existenceSpec, enrichSpec, intersectionSpec,
                          differenceSpec, distinctSpec, topKSpec, bufferedFilterSpec}) {
    OperatorSpec spec = make();
    spec.family = "Joins and bags";
    catalogue.add(std::move(spec));
  }
}

}  // namespace nostos
