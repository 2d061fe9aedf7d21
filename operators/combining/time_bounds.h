// Finds in a join's predicate how long a row can still meet partners.
//
// `b.ts BETWEEN a.ts AND a.expires` has two terms. By the second, no partner of an `a` starts after its `expires`. By
// the first, none of a `b` starts after its own `ts`. So each row is forgotten when the heartbeat passes that time.
#pragma once

#include <array>

#include "operators/state/column_times.h"

namespace nostos {

/// No partner of a row starts later than `time + after`. `time` reads the row's own columns.
struct LastChance {
  ExpressionPtr time;
  Duration after;
};

struct TimeBounds {
  /// The predicate reads the left columns, then the right.
  TimeBounds(const ExpressionPtr& predicate, const PlanNode& join);

  /// For the columns of one side, in results that start when the row or a partner does.
  ColumnTimes timesOfSide(std::size_t side, const PlanNode& join) const;

  std::array<std::vector<LastChance>, 2> bySide;
};

/// When each row of a batch can be forgotten.
class Deadlines {
 public:
  explicit Deadlines(const TimeBounds& bounds);

  void begin(const Input& input);
  /// Later than the row's start, and infinite without a bound.
  Time of(std::size_t side, std::size_t row) const { return bounds_[side].empty() ? kInfinity : ends_[side][row]; }

 private:
  std::array<std::vector<std::pair<Evaluator, Duration>>, 2> bounds_;
  std::array<Buffer<Time>, 2> ends_;
};

}  // namespace nostos
