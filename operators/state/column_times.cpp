#include "operators/state/column_times.h"

#include <algorithm>
#include <array>

#include "operators/expressions/kernel.h"

namespace nostos {
namespace {

/// Operators that pass on rows of their last input with the starts that they had, and state no times themselves.
constexpr std::array<std::string_view, 7> kKeepingStarts{"HEARTBEAT", "SAMPLE",      "ROUTE", "CHANGEDETECT",
                                                         "STATEMAP",  "CALCLATENCY", "ENRICH"};

/// The position of the one argument that reads columns, if the call never falls as that rises.
std::optional<std::size_t> risingArgument(const Expression& call) {
  if (call.kind != Expression::Kind::Call || !call.kernel->timeStep) return std::nullopt;
  const auto found = std::ranges::find_if(call.arguments, [](const auto& each) { return !columnsOf(*each).empty(); });
  return found == call.arguments.end() ? std::nullopt : std::optional<std::size_t>(found - call.arguments.begin());
}

ColumnTime through(const Expression& call, std::size_t argument, const ColumnTime& inner) {
  ColumnTime outer{shifted(inner.lag, -call.kernel->timeStep->least)};
  if (!inner.clock) return outer;
  auto clock = std::make_shared<Expression>(call);
  clock->arguments[argument] = inner.clock;
  outer.clock = clock;
  return outer;
}

/// A clock in terms of a part of it that has become the start.
std::optional<ColumnTime> fromPart(const Expression& clock, const std::string& part) {
  if (expressionIdentity(clock) == part) return startItself();
  const std::optional<std::size_t> argument = risingArgument(clock);
  const std::optional<ColumnTime> inner = argument ? fromPart(*clock.arguments[*argument], part) : std::nullopt;
  return inner ? std::optional(through(clock, *argument, *inner)) : std::nullopt;
}

}  // namespace

ColumnTime startItself() { return {0, columnExpression(0, Type::Timestamp)}; }

bool isStart(const std::optional<ColumnTime>& time) {
  return time && time->clock && time->clock->kind == Expression::Kind::Column;
}

std::optional<ColumnTime> timeOf(const Stream& stream, std::size_t column) {
  const PlanNode& node = *stream.node;
  if (stream.info.isTable) return std::nullopt;
  if (column < node.times.size()) return node.times[column];
  if (!stream.info.schema[column].isEventTime) return std::nullopt;
  if (node.inputs.empty()) return stream.port == 0 ? std::optional(startItself()) : std::nullopt;
  if (std::ranges::count(kKeepingStarts, node.kind) == 0) return std::nullopt;
  const Schema& input = node.inputs.back().info.schema;
  const auto own = std::ranges::find_if(input, &Field::isEventTime);
  return own == input.end() ? std::nullopt : timeOf(node.inputs.back(), own - input.begin());
}

ColumnTimes timesOf(const Stream& stream) {
  ColumnTimes times(stream.info.schema.size());
  for (std::size_t column = 0; column < times.size(); ++column) times[column] = timeOf(stream, column);
  return times;
}

std::optional<ColumnTime> timeOf(const ExpressionPtr& expression, const Stream& stream) {
  if (expression->type != Type::Timestamp) return std::nullopt;
  if (expression->kind == Expression::Kind::Column) return timeOf(stream, expression->column);
  const std::optional<std::size_t> argument = risingArgument(*expression);
  const std::optional<ColumnTime> inner = argument ? timeOf(expression->arguments[*argument], stream) : std::nullopt;
  return inner ? std::optional(through(*expression, *argument, *inner)) : std::nullopt;
}

std::optional<Duration> leadOverColumn(const Expression& expression) {
  if (expression.kind == Expression::Kind::Column) return 0;
  const std::optional<std::size_t> argument = risingArgument(expression);
  const std::optional<Duration> inner = argument ? leadOverColumn(*expression.arguments[*argument]) : std::nullopt;
  return inner ? std::optional(shifted(*inner, expression.kernel->timeStep->most)) : std::nullopt;
}

ColumnTimes delayed(ColumnTimes times, Duration delay) {
  for (std::optional<ColumnTime>& time : times) {
    if (time && delay != 0) time = ColumnTime{shifted(time->lag, delay)};
  }
  return times;
}

ColumnTimes restartedAt(const Stream& input, std::size_t column) {
  ColumnTimes times = timesOf(input);
  if (isStart(times[column])) return times;
  const ExpressionPtr clock = times[column] ? times[column]->clock : nullptr;
  for (std::optional<ColumnTime>& time : times) {
    if (!time || !clock) {
      time.reset();
      continue;
    }
    const std::optional<ColumnTime> exact =
        time->clock ? fromPart(*time->clock, expressionIdentity(*clock)) : std::nullopt;
    time = exact.value_or(ColumnTime{shifted(time->lag, leadOverColumn(*clock).value_or(kMaxTime))});
  }
  times[column] = startItself();
  return times;
}

std::optional<std::size_t> timeAmong(const Stream& stream, const std::vector<std::size_t>& columns) {
  std::optional<std::size_t> best;
  int bestMerit = 0;
  for (const std::size_t column : columns) {
    const std::optional<ColumnTime> time = timeOf(stream, column);
    const int merit = isStart(time) ? 3 : !time ? 0 : time->clock ? 2 : 1;
    if (merit <= bestMerit) continue;
    best = column;
    bestMerit = merit;
  }
  return best;
}

TimeFloor::TimeFloor(const ColumnTime& time) : lag_(time.lag) {
  if (time.clock) clock_.emplace(time.clock);
  start_.appendInteger(0);
}

Time TimeFloor::at(Time heartbeat) {
  if (!isInstant(heartbeat)) return heartbeat;
  Time least = shifted(heartbeat, -lag_);
  if (clock_) {
    start_.words[0] = heartbeat;
    const std::array<const Column*, 1> columns{&start_};
    if (const Column& value = clock_->evaluate(columns, 1); !value.isNull(0)) least = value.integer(0);
  }
  return std::min(least, kLastInstant);
}

}  // namespace nostos
