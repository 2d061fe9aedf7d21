#include "operators/expressions/typing.h"

#include <fmt/format.h>

#include <array>

#include "nostos/catalogue.h"
#include "operators/expressions/kernel.h"
#include "operators/expressions/units.h"

namespace nostos {
namespace {

void collectNames(const Syntax& syntax, std::vector<std::string>& names) {
  if (syntax.kind == Syntax::Kind::Name) names.push_back(syntax.name);
  for (const Syntax& argument : syntax.arguments) collectNames(argument, names);
}

}  // namespace

ExpressionPtr literalExpression(const Value& value) {
  constexpr std::array kTypes{Type::Long, Type::Boolean, Type::Long, Type::Double, Type::String, Type::Timestamp};
  return constantExpression(value, kTypes[value.index()]);
}

ExpressionPtr typeExpression(const Syntax& syntax, const Scope& scope) {
  if (syntax.kind == Syntax::Kind::Constant) return literalExpression(syntax.constant);
  if (syntax.kind == Syntax::Kind::Interval)
    return durationExpression(std::get<std::int64_t>(syntax.constant), scope.unit);
  FunctionCall call{.name = syntax.name, .place = syntax.place, .unit = scope.unit, .title = syntax.title};
  const FunctionSpec* function = nullptr;
  if (syntax.kind != Syntax::Kind::Operator) {
    if (ExpressionPtr resolved = scope.resolve(syntax)) return resolved;
    function = &scope.catalogue.findFunction(syntax.name, syntax.place);
    call.name = function->name;
    call.signature = function->signature;
  }
  for (const Syntax& argument : syntax.arguments) {
    call.arguments.push_back(typeExpression(argument, scope));
    call.places.push_back(argument.place);
  }
  alignDurations(call);
  return withUnitOfResult(call, function != nullptr ? function->bind(call) : bindOperator(call));
}

ExpressionPtr typeCondition(const Syntax& syntax, const Scope& scope) {
  ExpressionPtr condition = typeExpression(syntax, scope);
  if (condition->type != Type::Boolean) {
    throw PlanError(syntax.place,
                    fmt::format("a condition must be true or false, but this is a {}", typeName(condition->type)));
  }
  return condition;
}

ExpressionPtr compileExpression(const Text& text, const Schema& schema, Duration unit, const Catalogue& catalogue) {
  return compileExpression(parseExpression(text), schema, unit, catalogue);
}

ExpressionPtr compileExpression(const Syntax& syntax, const Schema& schema, Duration unit, const Catalogue& catalogue) {
  const auto resolve = [&](const Syntax& part) {
    return part.kind == Syntax::Kind::Name ? columnOf(schema, findColumn(schema, part.name, part.place)) : nullptr;
  };
  return typeExpression(syntax, {catalogue, unit, resolve});
}

std::vector<std::string> columnNamesIn(const Text& text) {
  std::vector<std::string> names;
  collectNames(parseExpression(text), names);
  return names;
}

}  // namespace nostos
