// A duration is a number that knows what it counts, so that it stays right in a stream with another base unit.
//
// In a stream of nanoseconds, `ts - t0 AS gap` counts nanoseconds. After a join with a stream of milliseconds,
// INTERVAL '1' SECOND is 1000, and `gap > 1000` would be wrong. So the coarser side is multiplied: `gap > 1000 * 10^6`.
#pragma once

#include "operators/expressions/kernel.h"

namespace nostos {

inline bool isDuration(const Expression& expression) { return expression.unit != 0 && isNumeric(expression.type); }

/// A count of `unit`, or of nanoseconds if that does not divide it.
ExpressionPtr durationExpression(Duration length, Duration unit);
/// The length of a constant duration. A bare number counts `unit`.
std::optional<Duration> constantDuration(const ExpressionPtr& expression, Duration unit);
/// The same duration as a count of a finer unit.
ExpressionPtr inUnit(const ExpressionPtr& duration, Duration unit);

/// Gives one unit to the durations that a call compares, adds or chooses between.
void alignDurations(FunctionCall& call);
ExpressionPtr withUnitOfResult(const FunctionCall& call, ExpressionPtr result);

}  // namespace nostos
