// An expression as it was written, before names and types mean anything.
#pragma once

#include <string>
#include <vector>

#include "nostos/types.h"
#include "operators/expressions/tokens.h"

namespace nostos {

inline constexpr std::size_t kMostExpressionTerms = 4000;
/// A chain such as `a OR b OR c` is as deep as it is long.
inline constexpr std::size_t kDeepestExpression = 1000;

/// The operator behind IS DISTINCT FROM: `!=`, except that NaN equals NaN.
inline constexpr std::string_view kDiffers = "differs";

struct Syntax {
  enum class Kind : std::uint8_t {
    Constant,
    Name,
    Operator,
    Function,
    /// Its constant is a length in nanoseconds.
    Interval,
    // SQL's translator replaces the rest before an operator sees them.
    /// An interval whose constant counts months.
    Months,
    /// `name` is the function. COUNT(*) has no argument.
    Aggregate,
    DistinctAggregate,
    /// A window function. Its constant is the position of its window among those of its SELECT.
    Over,
    /// The constant of these three is a position among the subqueries of their SELECT.
    Exists,
    InSubquery,
    ScalarSubquery,
  };
  Kind kind = Kind::Constant;
  /// Of the value, the name or the operator's symbol.
  Place place;
  Value constant{};
  /// A whole name with its dots and subscripts but no spaces, such as `a[i-1].price`; a function's name; or an
  /// operator in the spelling of Expression::function.
  std::string name{};
  std::vector<Syntax> arguments{};
  std::size_t depth = 1;
  std::size_t terms = 1;
  /// What messages call it, where that is not its name.
  std::string_view title{};
};

/// Reads the longest expression that the tokens start with.
Syntax parseExpression(Tokens& tokens);
/// The same, but it stops before an AND or OR that is not in brackets.
Syntax parseCondition(Tokens& tokens);
/// Reads all of the text.
Syntax parseExpression(const Text& text);
/// The sign is read with the digits, or the smallest Long could not be written.
Syntax parseNumber(Tokens& tokens, const Place& place, const std::string& sign);
/// Reads a word or `{a quoted name}`, with any members and subscripts after it.
std::string parseName(Tokens& tokens);

/// Applies an operator or a function, within the limits on size.
Syntax applied(Syntax::Kind kind, std::string name, Place place, std::vector<Syntax> arguments);
Syntax binary(std::string name, Place place, Syntax left, Syntax right);

/// How tightly an operator of two operands binds, from 1 for "or" upwards.
int precedenceOf(std::string_view binaryOperator);

}  // namespace nostos
