// The types and code of the operators: logic, comparison and arithmetic.
#include <fmt/format.h>

#include <algorithm>
#include <array>
#include <cmath>

#include "operators/expressions/kernel.h"
#include "operators/expressions/syntax.h"
#include "operators/expressions/units.h"
#include "operators/expressions/vector_loops.h"

namespace nostos {
namespace {

/// In the order of their enums.
constexpr std::array<std::string_view, 6> kComparisons{"=", "!=", "<", "<=", ">", ">="};
constexpr std::array<std::string_view, 4> kArithmetic{"+", "-", "*", "/"};

ExpressionPtr connect(const FunctionCall& call) {
  const bool isAnd = call.name == "and";
  return call.result({.run = [isAnd](KernelRun& run) { connectBooleans(isAnd, run); }, .readsNulls = true},
                     Type::Boolean, {call.argument(0, Type::Boolean), call.argument(1, Type::Boolean)});
}

TypedKernel textComparison(Comparison comparison) {
  using View = std::string_view;
  switch (comparison) {
    case Comparison::Equal: return kernelFor([](View a, View b) { return a == b; });
    case Comparison::NotEqual: return kernelFor([](View a, View b) { return a != b; });
    case Comparison::Less: return kernelFor([](View a, View b) { return a < b; });
    case Comparison::LessOrEqual: return kernelFor([](View a, View b) { return a <= b; });
    case Comparison::Greater: return kernelFor([](View a, View b) { return a > b; });
    default: return kernelFor([](View a, View b) { return a >= b; });
  }
}

ExpressionPtr compare(FunctionCall call, Comparison comparison) {
  // Machines report their switches as 0 and 1, so a Boolean compares with a number.
  for (const std::size_t side : {0, 1}) {
    if (call.type(side) == Type::Boolean && isNumeric(call.type(1 - side))) {
      call.arguments[side] = convertExpression(call.arguments[side], Type::Long, call.unit);
    }
  }
  const Type type = call.commonType(0);
  Kernel kernel;
  if (type != Type::String) kernel.comparison = comparison;
  if (type == Type::String) {
    kernel.run = textComparison(comparison).run;
  } else if (type == Type::Double) {
    kernel.run = [comparison](KernelRun& run) { compareReals(comparison, run); };
  } else {
    kernel.run = [comparison](KernelRun& run) { compareIntegers(comparison, run); };
  }
  return call.result(std::move(kernel), Type::Boolean, call.commonArguments(0));
}

/// Checkpoints of format 1 know it as `!=`.
ExpressionPtr differ(FunctionCall call) {
  call.name = "!=";
  call.signature.clear();
  if (call.type(0) != Type::Double || call.type(1) != Type::Double) return compare(call, Comparison::NotEqual);
  return call.result(kernelFor([](double a, double b) { return a != b && !(std::isnan(a) && std::isnan(b)); }));
}

ExpressionPtr moveTime(const FunctionCall& call, std::size_t timeSide) {
  const Duration step = call.name == "-" ? -call.unit : call.unit;
  const auto moved = [step, timeSide](std::int64_t left, std::int64_t right) -> std::optional<Timestamp> {
    const __int128_t time = timeSide == 0 ? left + __int128_t{right} * step : right + __int128_t{left} * step;
    return time >= kMinTime && time <= kMaxTime ? std::optional(Timestamp{static_cast<Time>(time)}) : std::nullopt;
  };
  Kernel kernel{.run = kernelFor(moved).run, .unit = call.unit};
  if (const std::optional<Duration> length = constantDuration(call.arguments[1 - timeSide], call.unit)) {
    const Duration shift = step < 0 ? -*length : *length;
    kernel.timeStep = {shift, shift};
  }
  return call.result(std::move(kernel), Type::Timestamp, call.arguments);
}

TypedKernel integerArithmetic(const std::string& name) {
  using Result = std::optional<std::int64_t>;
  if (name == "*") {
    return kernelFor([](std::int64_t a, std::int64_t b) {
      std::int64_t product = 0;
      return __builtin_mul_overflow(a, b, &product) ? Result() : product;
    });
  }
  // The smallest Long divided by -1 would trap.
  if (name == "%")
    return kernelFor([](std::int64_t a, std::int64_t b) { return b == 0 ? Result() : b == -1 ? 0 : a % b; });
  return {
      Type::Long, {Type::Long, Type::Long}, [subtract = name == "-"](KernelRun& run) { sumIntegers(subtract, run); }};
}

TypedKernel realArithmetic(const std::string& name) {
  if (name == "^") return kernelFor([](double a, double b) { return std::pow(a, b); });
  if (name == "%")
    return kernelFor([](double a, double b) { return b == 0 ? std::optional<double>() : std::fmod(a, b); });
  const auto arithmetic = static_cast<Arithmetic>(std::ranges::find(kArithmetic, name) - kArithmetic.begin());
  return {Type::Double, {Type::Double, Type::Double}, [arithmetic](KernelRun& run) { computeReals(arithmetic, run); }};
}

ExpressionPtr compute(const FunctionCall& call) {
  const bool isSum = call.name == "+";
  if (isSum && call.commonType(0) == Type::String) return call.result(kernelFor(concatenated));
  if ((isSum || call.name == "-") && call.type(0) == Type::Timestamp && isIntegral(call.type(1)))
    return moveTime(call, 0);
  if (isSum && isIntegral(call.type(0)) && call.type(1) == Type::Timestamp) return moveTime(call, 1);
  const auto isWhole = [](const ExpressionPtr& side) {
    return isIntegral(side->type) || side->type == Type::Timestamp;
  };
  const bool exact = call.name != "/" && call.name != "^" && std::ranges::all_of(call.arguments, isWhole);
  return call.result(exact ? integerArithmetic(call.name) : realArithmetic(call.name));
}

ExpressionPtr negate(const FunctionCall& call) {
  if (call.type(0) == Type::Double) return call.result(kernelFor([](double value) { return -value; }));
  return call.result(kernelFor([](std::int64_t value) {
    return value == std::numeric_limits<std::int64_t>::min() ? std::nullopt : std::optional(-value);
  }));
}

}  // namespace

ExpressionPtr bindOperator(const FunctionCall& call) {
  if (call.name == "not") return call.result(kernelFor([](bool value) { return !value; }));
  if (call.name == kDiffers) return differ(call);
  if (call.arguments.size() == 1) return negate(call);
  if (call.name == "and" || call.name == "or") return connect(call);
  const auto* comparison = std::ranges::find(kComparisons, call.name);
  if (comparison == kComparisons.end()) return compute(call);
  return compare(call, static_cast<Comparison>(comparison - kComparisons.begin()));
}

}  // namespace nostos
