// Mathematical functions. Outside its domain a function gives NaN, as the C library's does.
#include <array>
#include <cmath>
#include <numbers>

#include "operators/expressions/kernel.h"

namespace nostos {
namespace {

struct LibraryFunction {
  const char* signature;
  const char* help;
  double (*compute)(double);
};

/// These cost far more than the call through a pointer, so they share one loop.
const std::array<LibraryFunction, 14> kLibraryFunctions{{
    {"cbrt(x)", "The cube root.", std::cbrt},
    {"exp(x)", "e to the power of x.", std::exp},
    {"log(x)", "The natural logarithm.", std::log},
    {"log2(x)", "The logarithm to base 2.", std::log2},
    {"log10(x)", "The logarithm to base 10.", std::log10},
    {"sin(x)", "The sine of an angle in radians.", std::sin},
    {"cos(x)", "The cosine of an angle in radians.", std::cos},
    {"tan(x)", "The tangent of an angle in radians.", std::tan},
    {"asin(x)", "The arc sine, in radians.", std::asin},
    {"acos(x)", "The arc cosine, in radians.", std::acos},
    {"atan(x)", "The arc tangent, in radians.", std::atan},
    {"sinh(x)", "The hyperbolic sine.", std::sinh},
    {"cosh(x)", "The hyperbolic cosine.", std::cosh},
    {"tanh(x)", "The hyperbolic tangent.", std::tanh},
}};

double roundTo(double value, std::int64_t digits) {
  const double scale = std::pow(10.0, std::abs(static_cast<double>(digits)));
  if (!std::isfinite(value)) return value;
  if (digits < 0) return std::isfinite(scale) ? std::round(value / scale) * scale + 0.0 : 0.0;
  // From 2^52 on a Double has no fraction left to round.
  return std::abs(value * scale) < 0x1p52 ? std::round(value * scale) / scale + 0.0 : value;
}

std::optional<std::int64_t> floorQuotient(std::int64_t a, std::int64_t b) {
  if (b == 0 || (b == -1 && a == std::numeric_limits<std::int64_t>::min())) return std::nullopt;
  return a / b - (a % b != 0 && (a < 0) != (b < 0) ? 1 : 0);
}

}  // namespace

void addMathFunctions(Catalogue& catalogue) {
  const auto add = [&](const char* signature, const char* help, std::vector<TypedKernel> overloads) {
    addFunction(catalogue, signature, help, std::move(overloads));
  };
  for (const LibraryFunction& function : kLibraryFunctions) {
    add(function.signature, function.help, {kernelFor(function.compute)});
  }
  addAlias(catalogue, "ln", "log");

  const TypedKernel whole = kernelFor([](std::int64_t x) { return x; });
  add("abs(x)", "The absolute value.",
      {kernelFor([](std::int64_t x) { return floorQuotient(x, x < 0 ? -1 : 1); }),
       kernelFor([](double x) { return std::abs(x); })});
  add("sign(x)", "-1, 0 or 1.",
      {kernelFor([](std::int64_t x) -> std::int64_t { return x < 0 ? -1 : x > 0; }),
       kernelFor([](double x) { return x == 0 || std::isnan(x) ? x + 0.0 : std::copysign(1.0, x); })});
  // Adding zero turns -0 into 0.
  add("floor(x)", "x rounded down.", {whole, kernelFor([](double x) { return std::floor(x) + 0.0; })});
  add("ceil(x)", "x rounded up.", {whole, kernelFor([](double x) { return std::ceil(x) + 0.0; })});
  add("trunc(x)", "x rounded towards zero.", {whole, kernelFor([](double x) { return std::trunc(x) + 0.0; })});
  add("round(x, digits?)", "x rounded to that many decimal places, or to none. Halves round away from zero.",
      {whole, kernelFor([](double x) { return std::round(x) + 0.0; }), kernelFor(roundTo)});
  addFunction(catalogue, "nearestWhole(x)", "A Double rounded with halves to the even side. Any other value stays.",
              [](const FunctionCall& call) {
                call.expectArguments(1, 1);
                if (call.type(0) != Type::Double) return call.arguments[0];
                return call.result(kernelFor([](double x) { return std::nearbyint(x) + 0.0; }));
              });
  add("div(a, b)", "The exact quotient of two integers, rounded down.", {kernelFor(floorQuotient)});
  add("sqrt(x)", "The square root.", {kernelFor([](double x) { return std::sqrt(x); })});
  add("pow(x, y)", "x ^ y.", {kernelFor([](double x, double y) { return std::pow(x, y); })});
  add("hypot(x, y)", "The length of the vector (x, y).",
      {kernelFor([](double x, double y) { return std::hypot(x, y); })});
  add("atan2(y, x)", "The angle of the vector (x, y), in radians.",
      {kernelFor([](double y, double x) { return std::atan2(y, x); })});
  add("toRadians(x)", "Degrees as radians.", {kernelFor([](double x) { return x / 180 * std::numbers::pi; })});
  add("toDegrees(x)", "Radians as degrees.", {kernelFor([](double x) { return x / std::numbers::pi * 180; })});
  add("pi()", "3.14159...", {kernelFor([] { return std::numbers::pi; })});
  add("e()", "2.71828...", {kernelFor([] { return std::numbers::e; })});
  add("isNaN(x)", "Whether x is not a number, as 0 / 0 is.", {kernelFor([](double x) { return std::isnan(x); })});
  add("isFinite(x)", "Whether x is neither infinite nor NaN.", {kernelFor([](double x) { return std::isfinite(x); })});
  add("bitAnd(a, b)", "The bits set in both integers.",
      {kernelFor([](std::int64_t a, std::int64_t b) { return a & b; })});
  add("bitOr(a, b)", "The bits set in either integer.",
      {kernelFor([](std::int64_t a, std::int64_t b) { return a | b; })});
  add("bitXor(a, b)", "The bits set in just one of two integers.",
      {kernelFor([](std::int64_t a, std::int64_t b) { return a ^ b; })});
}

}  // namespace nostos
