// Expressions over a stream, restated over the stream further up that projections have made it from.
#pragma once

#include "nostos/plan_node.h"

namespace nostos {

struct TracedValues {
  /// Columns that stand for a row's start and end.
  static constexpr std::size_t kStart = ~std::size_t{0} - 1;
  static constexpr std::size_t kEnd = kStart + 1;

  /// Goes up through projections, and with `throughBounds` through TIMESTAMPTOPAYLOAD too. It stops early where the
  /// expressions would grow large.
  static TracedValues of(std::vector<ExpressionPtr> values, Stream stream, bool throughBounds = false);

  std::vector<ExpressionPtr> values;
  Stream stream;
};

}  // namespace nostos
