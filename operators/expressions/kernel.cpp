#include "operators/expressions/kernel.h"

#include <fmt/format.h>

#include <algorithm>

#include "nostos/catalogue.h"
#include "nostos/text.h"
#include "operators/catalogue/builtins.h"
#include "operators/text/time_text.h"

namespace nostos {
namespace {

bool isTextLiteral(const Expression& expression) { return std::holds_alternative<std::string>(expression.constant); }

/// Whether an expression may stand where `wanted` is expected. A Timestamp and a count of base units stand for each
/// other.
bool fits(const Expression& expression, Type wanted) {
  const Type type = expression.type;
  if (type == wanted || isNullLiteral(expression)) return true;
  if (wanted == Type::Timestamp) return isIntegral(type) || isTextLiteral(expression);
  return isNumeric(wanted) && (isIntegral(type) || type == Type::Timestamp);
}

}  // namespace

bool isNullLiteral(const Expression& expression) {
  return expression.kind == Expression::Kind::Constant && std::holds_alternative<std::monostate>(expression.constant);
}

ExpressionPtr callExpression(Kernel kernel, Type type, std::vector<ExpressionPtr> arguments) {
  std::string function = lowerCase(kernel.name);
  return std::make_shared<const Expression>(Expression{.kind = Expression::Kind::Call,
                                                       .type = type,
                                                       .function = std::move(function),
                                                       .arguments = std::move(arguments),
                                                       .kernel = std::make_shared<const Kernel>(std::move(kernel))});
}

void FunctionCall::expectArguments(std::size_t fewest, std::size_t most) const {
  if (arguments.size() >= fewest && arguments.size() <= most) return;
  throw PlanError(place, fmt::format("too {} arguments for {}", arguments.size() < fewest ? "few" : "many", signature));
}

ExpressionPtr FunctionCall::argument(std::size_t index, Type wanted) const {
  const ExpressionPtr& given = arguments[index];
  if (!fits(*given, wanted)) {
    const std::string needed = wanted == Type::Double ? "number" : std::string(typeName(wanted));
    fail(index, fmt::format("{} needs a {} here, but this is of type {}", shown(), needed, typeName(given->type)));
  }
  if (wanted == Type::Timestamp && isTextLiteral(*given) && !parseIsoTime(std::get<std::string>(given->constant))) {
    fail(index, "expected a time such as '2024-05-01T12:00:00Z'");
  }
  return isIntegral(wanted) && isIntegral(given->type) ? given : convertExpression(given, wanted, unit);
}

Type FunctionCall::commonType(std::size_t first) const {
  const auto rest = std::span(arguments).subspan(first);
  const auto has = [&](Type wanted) {
    return std::ranges::any_of(rest, [&](const auto& each) { return each->type == wanted && !isNullLiteral(*each); });
  };
  for (const Type wide : {Type::Double, Type::Long, Type::Integer, Type::Timestamp, Type::String, Type::Boolean}) {
    if (has(wide)) return wide == Type::Integer && has(Type::Timestamp) ? Type::Long : wide;
  }
  return type(first);
}

std::vector<ExpressionPtr> FunctionCall::commonArguments(std::size_t first) const {
  const Type common = commonType(first);
  std::vector<ExpressionPtr> converted;
  for (std::size_t i = first; i < arguments.size(); ++i) {
    if (!fits(*arguments[i], common)) {
      fail(i, fmt::format("{} cannot mix the types {} and {}", shown(), typeName(common), typeName(type(i))));
    }
    converted.push_back(argument(i, common));
  }
  return converted;
}

std::optional<std::string> FunctionCall::constantText(std::size_t index) const {
  const ExpressionPtr folded = foldConstants(argument(index, Type::String));
  return isTextLiteral(*folded) ? std::optional(std::get<std::string>(folded->constant)) : std::nullopt;
}

ExpressionPtr FunctionCall::result(Kernel kernel, Type resultType, std::vector<ExpressionPtr> operands) const {
  kernel.name = name;
  kernel.notation = signature.empty() ? Kernel::Notation::Operator : Kernel::Notation::Function;
  return callExpression(std::move(kernel), resultType, std::move(operands));
}

ExpressionPtr FunctionCall::result(const TypedKernel& kernel) const {
  expectArguments(kernel.parameters.size(), kernel.parameters.size());
  std::vector<ExpressionPtr> operands;
  operands.reserve(arguments.size());
  for (std::size_t i = 0; i < arguments.size(); ++i) operands.push_back(argument(i, kernel.parameters[i]));
  return result({.run = kernel.run}, kernel.result, std::move(operands));
}

FunctionSpec detail::functionFor(std::string name, std::string help, TypedKernel kernel) {
  std::vector<std::string_view> parameters;
  parameters.reserve(kernel.parameters.size());
  for (const Type type : kernel.parameters) parameters.push_back(typeName(type));
  std::string signature = fmt::format("{}({})", name, fmt::join(parameters, ", "));
  return {std::move(name), std::move(signature), std::move(help),
          [kernel = std::move(kernel)](const FunctionCall& call) { return call.result(kernel); }};
}

void addFunction(Catalogue& catalogue, const std::string& signature, std::string help,
                 std::function<ExpressionPtr(const FunctionCall&)> bind) {
  catalogue.add(FunctionSpec{signature.substr(0, signature.find('(')), signature, std::move(help), std::move(bind)});
}

void addFunction(Catalogue& catalogue, const std::string& signature, std::string help,
                 std::vector<TypedKernel> overloads) {
  addFunction(catalogue, signature, std::move(help), [overloads = std::move(overloads)](const FunctionCall& call) {
    // If none fits, the last one of the right length says what is wrong.
    const TypedKernel* chosen = &overloads.back();
    for (const TypedKernel& overload : overloads) {
      if (overload.parameters.size() != call.arguments.size()) continue;
      chosen = &overload;
      const auto fitsParameter = [](const ExpressionPtr& given, Type wanted) { return fits(*given, wanted); };
      if (std::ranges::equal(call.arguments, overload.parameters, fitsParameter)) break;
    }
    return call.result(*chosen);
  });
}

Literal constantArgument(const FunctionCall& call, std::size_t index) {
  const std::optional<std::string> text = call.constantText(index);
  if (!text) call.fail(index, fmt::format("'{}' needs a constant string here", call.name));
  return {.place = call.places[index], .text = Text(*text, call.places[index])};
}

void addAlias(Catalogue& catalogue, const std::string& alias, const std::string& name) {
  const FunctionSpec& original = catalogue.findFunction(name, {});
  addFunction(catalogue, alias + original.signature.substr(name.size()), fmt::format("The same as {}.", name),
              original.bind);
}

void addFunctions(Catalogue& catalogue) {
  addValueFunctions(catalogue);
  addMathFunctions(catalogue);
  addTextFunctions(catalogue);
  addRegexFunctions(catalogue);
  addCalendarFunctions(catalogue);
  addBucketFunction(catalogue);
  addSqlTimeFunctions(catalogue);
  addSqlTextFunctions(catalogue);
}

}  // namespace nostos
