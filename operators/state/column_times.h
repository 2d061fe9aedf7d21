// What the planner knows about time in a stream's columns, from which it can tell when a result is decided.
//
// A source's `ts` is the start of its rows. Then `timeBucket(ts, '1h')` is a function of the start that never falls, so
// under a heartbeat of 10:20 no later row has a bucket before 10:00, and the group of 09:00 is complete. After a join
// within five minutes `ts` is no function of the start any more, but it is at most five minutes before it.
#pragma once

#include "nostos/evaluator.h"
#include "nostos/plan_node.h"

namespace nostos {

/// The start of a result that only the end of input decides.
inline constexpr Time kLastInstant = kMaxTime - 1;

using ColumnTimes = std::vector<std::optional<ColumnTime>>;

ColumnTime startItself();
bool isStart(const std::optional<ColumnTime>& time);

std::optional<ColumnTime> timeOf(const Stream& stream, std::size_t column);
ColumnTimes timesOf(const Stream& stream);
/// For an expression over the stream's columns.
std::optional<ColumnTime> timeOf(const ExpressionPtr& expression, const Stream& stream);
/// How far an expression can lie after the one time column that it reads. Nothing if that is not known.
std::optional<Duration> leadOverColumn(const Expression& expression);

/// For an output in which each row starts up to `delay` later than it did.
ColumnTimes delayed(ColumnTimes times, Duration delay);
/// For an output in which each row starts at the value of `column`.
ColumnTimes restartedAt(const Stream& input, std::size_t column);
/// The one of these columns that follows time most closely, if any does.
std::optional<std::size_t> timeAmong(const Stream& stream, const std::vector<std::size_t>& columns);

/// Turns a heartbeat into the least value that a column can still have.
class TimeFloor {
 public:
  explicit TimeFloor(const ColumnTime& time);
  Time at(Time heartbeat);

 private:
  Duration lag_;
  std::optional<Evaluator> clock_;
  Column start_{Type::Timestamp};
};

}  // namespace nostos
