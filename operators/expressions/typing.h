// From a syntax tree to a typed expression.
#pragma once

#include <functional>

#include "operators/expressions/expression.h"
#include "operators/expressions/syntax.h"

namespace nostos {

struct Scope {
  const Catalogue& catalogue;
  /// The base time unit.
  Duration unit;
  /// Gives each name its meaning. It sees each function call first too, and leaves it to the catalogue by returning
  /// null.
  std::function<ExpressionPtr(const Syntax&)> resolve;
};

ExpressionPtr typeExpression(const Syntax& syntax, const Scope& scope);
/// Also checks that the result is a Boolean.
ExpressionPtr typeCondition(const Syntax& syntax, const Scope& scope);

/// A constant of the type that a literal with this value has.
ExpressionPtr literalExpression(const Value& value);

}  // namespace nostos
