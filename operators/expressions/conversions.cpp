// Conversions between the column types.
#include <absl/strings/numbers.h>
#include <fmt/format.h>

#include <cmath>
#include <iterator>

#include "operators/expressions/kernel.h"
#include "operators/expressions/vector_loops.h"
#include "operators/text/time_text.h"

namespace nostos {
namespace {

std::optional<std::int64_t> truncated(double value) {
  return value >= -0x1p63 && value < 0x1p63 ? std::optional(static_cast<std::int64_t>(value)) : std::nullopt;
}

std::optional<double> parseReal(std::string_view text) {
  double value = 0;
  return absl::SimpleAtod({text.data(), text.size()}, &value) ? std::optional(value) : std::nullopt;
}

std::optional<std::int64_t> parseWhole(std::string_view text) {
  std::int64_t value = 0;
  if (absl::SimpleAtoi(absl::string_view(text.data(), text.size()), &value)) return value;
  // Beyond 2^53 a Double has lost digits, so text just outside the range of a Long would slip in.
  const std::optional<double> real = parseReal(text);
  return real && std::abs(*real) <= 0x1p53 ? truncated(*real) : std::nullopt;
}

std::optional<Timestamp> instantAt(std::int64_t count, Duration unit) {
  Time time = 0;
  if (__builtin_mul_overflow(count, unit, &time) || !isInstant(time)) return std::nullopt;
  return Timestamp{time};
}

template <class Number>
std::string_view numberText(Number value) {
  std::string& text = scratchText();
  fmt::format_to(std::back_inserter(text), "{}", value);
  return text;
}

TypedKernel toBoolean(Type from) {
  if (from == Type::Double) return kernelFor([](double value) { return value != 0; });
  if (from != Type::String) return kernelFor([](std::int64_t value) { return value != 0; });
  return kernelFor([](std::string_view text) {
    bool value = false;
    return absl::SimpleAtob({text.data(), text.size()}, &value) ? std::optional(value) : std::nullopt;
  });
}

TypedKernel toLong(Type from, Duration unit) {
  if (from == Type::Double) return kernelFor([](double value) { return truncated(value); });
  if (from == Type::String) return kernelFor([](std::string_view text) { return parseWhole(text); });
  if (from != Type::Timestamp || unit == kNanosecond) return kernelFor([](std::int64_t value) { return value; });
  // The usual unit gets a constant divisor, which compiles to a multiplication.
  if (unit == kMillisecond) return kernelFor([](Time time) { return floorDivide(time, kMillisecond); });
  return kernelFor([unit](Time time) { return floorDivide(time, unit); });
}

TypedKernel toDouble(Type from) {
  if (from == Type::String) return kernelFor([](std::string_view text) { return parseReal(text); });
  return {.result = Type::Double, .run = integersToReals};
}

TypedKernel toString(Type from) {
  if (from == Type::Boolean) return kernelFor([](bool value) { return std::string_view(value ? "true" : "false"); });
  if (from == Type::Timestamp) return kernelFor([](Time time) { return isoTimeText(time); });
  if (from != Type::Double) return kernelFor([](std::int64_t value) { return numberText(value); });
  return kernelFor([](double value) -> std::string_view {
    if (std::isfinite(value)) return numberText(value);
    return std::isnan(value) ? "NaN" : value > 0 ? "Infinity" : "-Infinity";
  });
}

TypedKernel toTimestamp(Type from, Duration unit) {
  if (isIntegral(from)) return kernelFor([unit](std::int64_t count) { return instantAt(count, unit); });
  if (from == Type::Double) {
    return kernelFor([unit](double count) -> std::optional<Timestamp> {
      const std::optional<std::int64_t> whole = truncated(std::floor(count));
      const std::optional<Timestamp> time = whole ? instantAt(*whole, unit) : std::nullopt;
      if (!time) return std::nullopt;
      return instantAt(time->nanoseconds + std::llround((count - std::floor(count)) * static_cast<double>(unit)), 1);
    });
  }
  return kernelFor([](std::string_view text) {
    const std::optional<Time> time = parseIsoTime(text);
    return time ? std::optional(Timestamp{*time}) : std::nullopt;
  });
}

TypedKernel conversion(Type from, Type to, Duration unit) {
  switch (to) {
    case Type::Boolean: return toBoolean(from);
    case Type::Double: return toDouble(from);
    case Type::String: return toString(from);
    case Type::Timestamp: return toTimestamp(from, unit);
    default: return toLong(from, unit);
  }
}

ExpressionPtr convert(ExpressionPtr expression, Type type, Duration unit, Kernel::Notation notation) {
  if (expression->type == type) return expression;
  if (isNullLiteral(*expression)) return constantExpression({}, type);
  if (!isConvertible(expression->type, type)) {
    throw UsageError(fmt::format("a {} cannot become a {}", typeName(expression->type), typeName(type)));
  }
  if (expression->type == Type::Timestamp && type == Type::Double) {
    expression = convertExpression(std::move(expression), Type::Long, unit);
  }
  const Type from = expression->type;
  const bool isConstant = expression->kind == Expression::Kind::Constant;
  ExpressionPtr converted = callExpression({.run = conversion(from, type, unit).run,
                                            .unit = from == Type::Timestamp || type == Type::Timestamp ? unit : 0,
                                            .name = fmt::format("to{}", typeName(type)),
                                            .notation = notation},
                                           type, {std::move(expression)});
  return isConstant && notation == Kernel::Notation::Hidden ? foldConstants(converted) : converted;
}

}  // namespace

bool isConvertible(Type from, Type to) {
  return std::minmax(from, to) != std::minmax<Type>(Type::Boolean, Type::Timestamp);
}

ExpressionPtr convertExpression(ExpressionPtr expression, Type type, Duration unit) {
  return convert(std::move(expression), type, unit, Kernel::Notation::Hidden);
}

ExpressionPtr writtenConversion(ExpressionPtr expression, Type type, Duration unit) {
  return convert(std::move(expression), type, unit, Kernel::Notation::Function);
}

}  // namespace nostos
