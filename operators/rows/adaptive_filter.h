// Evaluates the terms of an AND one after another, each on the rows that are left, cheapest and strictest first.
#pragma once

#include "nostos/evaluator.h"

namespace nostos {

/// The order adapts to the observed cost and selectivity. It changes which values are computed, and never the result.
class AdaptiveFilter {
 public:
  explicit AdaptiveFilter(const ExpressionPtr& predicate);

  /// The ascending rows for which the predicate is true, good until the next call.
  const Selection& select(const Batch& batch, Output& output);

 private:
  struct Term {
    Evaluator evaluator;
    std::vector<std::size_t> columns;
    /// Sums that fade, over the rows that it was given.
    double nanoseconds = 0;
    double dropped = 0;
  };

  void narrow(Term& term, const Batch& batch);

  /// For a single term, and for batches too small to be worth the steps.
  Evaluator whole_;
  std::vector<Term> terms_;
  Selection rows_;
  std::vector<Column> gathered_;
  std::vector<const Column*> arguments_;
};

}  // namespace nostos
