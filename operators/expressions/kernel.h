// What the built-in operators and functions use to check a call and to attach their code to it.
#pragma once

#include <string>
#include <vector>

#include "nostos/function.h"
#include "operators/expressions/expression.h"
#include "operators/expressions/vector_loops.h"

namespace nostos {

using detail::ArgumentReader;
using detail::kernelFor;
using detail::KernelRun;
using detail::TypedKernel;

/// The result lies between `argument + least` and `argument + most`.
struct TimeStep {
  Duration least;
  Duration most;
};

struct Kernel {
  enum class Notation : std::uint8_t { Function, Operator, Hidden };

  std::function<void(KernelRun&)> run;
  /// Whether a null argument need not make the result null. Then `run` starts from a result without nulls.
  bool readsNulls = false;
  /// The base time unit, if the result depends on it.
  Duration unit = 0;
  /// As the catalogue spells it.
  std::string name{};
  /// A conversion that typing put in is hidden.
  Notation notation = Notation::Function;
  /// Set if the result is a time that never falls as its one variable argument, a time, rises.
  std::optional<TimeStep> timeStep{};
  /// Set if it compares two numbers of one kind.
  std::optional<Comparison> comparison{};
};

ExpressionPtr callExpression(Kernel kernel, Type type, std::vector<ExpressionPtr> arguments);

/// One use of a function or an operator, with its arguments typed.
struct FunctionCall {
  std::string name;
  Place place;
  Duration unit = kMillisecond;
  /// Empty for an operator.
  std::string signature{};
  std::vector<ExpressionPtr> arguments{};
  std::vector<Place> places{};
  /// What messages call it, where that is not its name.
  std::string_view title{};

  std::string shown() const { return title.empty() ? "'" + name + "'" : std::string(title); }

  void expectArguments(std::size_t fewest, std::size_t most) const;
  Type type(std::size_t index) const { return arguments[index]->type; }
  /// An argument converted to `wanted`, if that goes without saying.
  ExpressionPtr argument(std::size_t index, Type wanted) const;
  /// The type that the arguments from `first` on can all take.
  Type commonType(std::size_t first) const;
  /// The arguments from `first` on, converted to it.
  std::vector<ExpressionPtr> commonArguments(std::size_t first) const;
  /// Nothing unless the argument is the same string for every row.
  std::optional<std::string> constantText(std::size_t index) const;

  /// This call, computed by `kernel` from `operands`.
  ExpressionPtr result(Kernel kernel, Type resultType, std::vector<ExpressionPtr> operands) const;
  /// This call, with its arguments checked against the kernel's parameters.
  ExpressionPtr result(const TypedKernel& kernel) const;

  [[noreturn]] void fail(std::size_t index, const std::string& cause) const { throw PlanError(places[index], cause); }
};

ExpressionPtr bindOperator(const FunctionCall& call);
/// Like convertExpression, but shown in the text of the expression.
ExpressionPtr writtenConversion(ExpressionPtr expression, Type type, Duration unit);
bool isConvertible(Type from, Type to);
bool isNullLiteral(const Expression& expression);

/// Adds a function that tries its kernels in order, and takes the first whose parameters fit the arguments.
void addFunction(Catalogue& catalogue, const std::string& signature, std::string help,
                 std::vector<TypedKernel> overloads);
void addFunction(Catalogue& catalogue, const std::string& signature, std::string help,
                 std::function<ExpressionPtr(const FunctionCall&)> bind);
/// Gives a function a second name.
void addAlias(Catalogue& catalogue, const std::string& alias, const std::string& name);

void addValueFunctions(Catalogue& catalogue);
void addMathFunctions(Catalogue& catalogue);
void addTextFunctions(Catalogue& catalogue);
void addRegexFunctions(Catalogue& catalogue);
void addCalendarFunctions(Catalogue& catalogue);
void addBucketFunction(Catalogue& catalogue);
void addSqlTimeFunctions(Catalogue& catalogue);
void addSqlTextFunctions(Catalogue& catalogue);

/// An argument that must be the same string for every row.
Literal constantArgument(const FunctionCall& call, std::size_t index);

/// A function whose result would be longer gives null, so that no expression can double a string without end.
inline constexpr std::size_t kLongestText = std::size_t{1} << 20U;
/// An empty string of this thread's, in which a kernel can build a result without allocating.
std::string& scratchText();
/// Nothing if it is longer than kLongestText.
std::optional<std::string_view> limitedText(const std::string& text);
std::optional<std::string_view> concatenated(std::string_view left, std::string_view right);
/// The bytes of the first UTF-8 character.
std::size_t characterLength(std::string_view text);
/// As string_view::find, in linear time.
std::size_t findText(std::string_view text, std::string_view part);

}  // namespace nostos
