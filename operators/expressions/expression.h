// Typed expressions: constant trees that the planner can inspect and rebuild.
#pragma once

#include <functional>
#include <string>
#include <vector>

#include "nostos/call.h"

namespace nostos {

/// The code of a function for one set of argument types.
struct Kernel;

struct Expression {
  enum class Kind : std::uint8_t { Constant, Column, Call };
  Kind kind = Kind::Constant;
  Type type = Type::Long;
  Value constant{};
  std::size_t column = 0;
  /// A function's name in lower case, or an operator in one spelling: "and", "or", "not", "=", "!=", "<", "+".
  std::string function{};
  /// Conversions are explicit calls, so both sides of a comparison hold their values in the same way.
  std::vector<ExpressionPtr> arguments{};
  std::shared_ptr<const Kernel> kernel{};
  /// As Field::unit. Only typing reads it.
  Duration unit = 0;
};

/// Parses and types an expression. `unit` is the base time unit.
ExpressionPtr compileExpression(const Text& text, const Schema& schema, Duration unit, const Catalogue& catalogue);
ExpressionPtr compileExpression(const Syntax& syntax, const Schema& schema, Duration unit, const Catalogue& catalogue);
/// The column names that an expression mentions, as written. It only parses.
std::vector<std::string> columnNamesIn(const Text& text);

ExpressionPtr constantExpression(Value value, Type type);
ExpressionPtr columnExpression(std::size_t column, Type type);
/// The same, with the column's unit.
ExpressionPtr columnOf(const Schema& schema, std::size_t column);
/// Converts as toLong, toDouble and toString do. Returns the expression itself if it has that type.
ExpressionPtr convertExpression(ExpressionPtr expression, Type type, Duration unit);

/// The terms of nested ANDs, from left to right.
std::vector<ExpressionPtr> conjunctsOf(const ExpressionPtr& predicate);
/// The AND of the terms, or true for none.
ExpressionPtr conjunctionOf(const std::vector<ExpressionPtr>& terms);

/// The columns that it reads, once each, in order of appearance.
std::vector<std::size_t> columnsOf(const Expression& expression);
/// Puts `replacement(column)` in the place of each column reference.
ExpressionPtr substituteColumns(const ExpressionPtr& expression,
                                const std::function<ExpressionPtr(const Expression& column)>& replacement);
/// Computes the parts that read no column. Returns the same pointer if there are none.
ExpressionPtr foldConstants(const ExpressionPtr& expression);

/// As it would be written in a script.
std::string expressionText(const Expression& expression, const Schema& schema);
std::string expressionText(const Expression& expression, const std::vector<std::string>& headers);
/// Equal only for expressions that compute the same from the same column positions.
std::string expressionIdentity(const Expression& expression);

}  // namespace nostos
