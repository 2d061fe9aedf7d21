// One use of an aggregate function, in AGGREGATE or OVER.
#pragma once

#include "nostos/call.h"
#include "operators/aggregates/aggregates.h"

namespace nostos {

/// How the partial results of a function's rows will be put together.
enum class Merging : std::uint8_t {
  /// Never: all rows go into one, in order.
  Tumbling,
  /// Always earlier rows with the later ones that follow them.
  InOrder,
  AnyOrder,
};

struct AggregateCall {
  Aggregation aggregation;
  /// Without a name.
  Field result;
  /// Whether its state grows with its rows.
  bool keepsValues = false;
  bool isTimeWeighted = false;
};

/// A column's name, whatever characters it has, or else an expression.
ExpressionPtr aggregateArgument(const Call& call, const Literal& text);
AggregateCall bindAggregateCall(const Call& call, const Literal& function, const std::vector<Literal>& columns,
                                Merging merging);

}  // namespace nostos
