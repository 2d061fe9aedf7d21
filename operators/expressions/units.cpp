#include "operators/expressions/units.h"

#include <fmt/format.h>

#include <algorithm>

#include "operators/catalogue/durations.h"

namespace nostos {
namespace {

bool isOneOf(std::string_view name, std::initializer_list<std::string_view> names) {
  return std::ranges::count(names, name) > 0;
}

ExpressionPtr counting(const ExpressionPtr& expression, Duration unit) {
  if (expression->unit == unit) return expression;
  auto copy = std::make_shared<Expression>(*expression);
  copy->unit = unit;
  return copy;
}

bool isDifferenceOfTimes(const Expression& expression) {
  const auto isTime = [](const ExpressionPtr& side) {
    return side->function == "tolong" && side->arguments[0]->type == Type::Timestamp;
  };
  return expression.function == "-" && expression.arguments.size() == 2 &&
         std::ranges::all_of(expression.arguments, isTime);
}

/// A difference of times loses what is finer than its unit, which a comparison must not.
Duration exactUnitOf(const Expression& duration) {
  if (duration.function == "abs") return exactUnitOf(*duration.arguments[0]);
  Duration unit = duration.unit;
  if (!isDifferenceOfTimes(duration)) return unit;
  for (const ExpressionPtr& side : duration.arguments) {
    if (side->arguments[0]->unit != 0) unit = std::min(unit, side->arguments[0]->unit);
  }
  return unit;
}

}  // namespace

ExpressionPtr durationExpression(Duration length, Duration unit) {
  if (length % unit != 0) unit = kNanosecond;
  return counting(constantExpression(length / unit, Type::Long), unit);
}

std::optional<Duration> constantDuration(const ExpressionPtr& expression, Duration unit) {
  const ExpressionPtr folded = foldConstants(expression);
  const auto* count = std::get_if<std::int64_t>(&folded->constant);
  Duration length = 0;
  if (count == nullptr || __builtin_mul_overflow(*count, isDuration(*expression) ? expression->unit : unit, &length)) {
    return std::nullopt;
  }
  return isInstant(length) ? std::optional(length) : std::nullopt;
}

ExpressionPtr inUnit(const ExpressionPtr& duration, Duration unit) {
  if (duration->unit == unit) return duration;
  if (duration->function == "abs") {
    auto finer = std::make_shared<Expression>(*duration);
    finer->arguments[0] = inUnit(duration->arguments[0], unit);
    return counting(finer, unit);
  }
  FunctionCall scaled{.name = "*",
                      .unit = unit,
                      .arguments = {duration, constantExpression(duration->unit / unit, Type::Long)},
                      .places = {{}, {}}};
  if (isDifferenceOfTimes(*duration)) {
    scaled.name = "-";
    scaled.arguments = {duration->arguments[0]->arguments[0], duration->arguments[1]->arguments[0]};
  }
  return counting(bindOperator(scaled), unit);
}

void alignDurations(FunctionCall& call) {
  const bool compares = isOneOf(call.name, {"=", "!=", "<", "<=", ">", ">=", "differs"});
  const bool adds = isOneOf(call.name, {"+", "-"});
  if (!compares && !adds && !isOneOf(call.name, {"/", "%", "div", "eif", "coalesce", "min", "max"})) return;
  const auto durations = std::ranges::count_if(call.arguments, [](const auto& each) { return isDuration(*each); });
  const bool hasTime =
      std::ranges::any_of(call.arguments, [](const auto& each) { return each->type == Type::Timestamp; });
  if (durations == 0) return;

  // A time moves by any unit. Elsewhere it counts base units.
  Duration finest = hasTime && !adds ? call.unit : kInfinity;
  for (std::size_t i = 0; i < call.arguments.size(); ++i) {
    const Expression& argument = *call.arguments[i];
    if (!isDuration(argument)) continue;
    finest = std::min(finest, compares && durations > 1 ? exactUnitOf(argument) : argument.unit);
    const bool meetsBareNumber = durations == 1 && !hasTime && (compares || adds) && call.arguments.size() == 2;
    if (meetsBareNumber && argument.kind == Expression::Kind::Constant && argument.unit != call.unit) {
      call.fail(i,
                fmt::format("this is no multiple of the stream's baseTimeUnit, which is {}", durationText(call.unit)));
    }
  }
  for (ExpressionPtr& argument : call.arguments) {
    if (isDuration(*argument)) argument = inUnit(argument, finest);
  }
  if (hasTime) call.unit = finest;
}

ExpressionPtr withUnitOfResult(const FunctionCall& call, ExpressionPtr result) {
  if (!isNumeric(result->type)) return result;
  if (call.name == "-" && isDifferenceOfTimes(*result)) return counting(result, call.unit);
  const auto isOne = [](const ExpressionPtr& argument) { return isDuration(*argument); };
  const auto first = std::ranges::find_if(call.arguments, isOne);
  if (first == call.arguments.end()) return result;
  const bool isAlone = std::ranges::count_if(call.arguments, isOne) == 1;
  const bool keeps = isOneOf(call.name, {"+", "-", "%", "abs", "round", "floor", "ceil", "eif", "coalesce", "min",
                                         "max", "toLong", "toDouble"}) ||
                     (isAlone && call.name == "*") ||
                     (isAlone && first == call.arguments.begin() && isOneOf(call.name, {"/", "div"}));
  return keeps ? counting(result, (*first)->unit) : result;
}

}  // namespace nostos
