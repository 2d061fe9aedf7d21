#include "operators/combining/time_bounds.h"

#include <algorithm>

#include "operators/expressions/kernel.h"

namespace nostos {
namespace {

/// `early <= late + slack`, for two Timestamps.
struct TimeOrder {
  ExpressionPtr early;
  ExpressionPtr late;
  Duration slack;
};

/// What follows from `toLong(a) - toLong(b) <= most`, or from that of its negative. Each count is rounded down.
void addOrderOfDifference(const Expression& difference, bool negated, std::int64_t most,
                          std::vector<TimeOrder>& orders) {
  if (difference.function == "abs" && !negated) {
    for (const bool sign : {false, true}) addOrderOfDifference(*difference.arguments[0], sign, most, orders);
    return;
  }
  const auto isTime = [](const ExpressionPtr& side) {
    return side->function == "tolong" && side->arguments[0]->type == Type::Timestamp;
  };
  const std::vector<ExpressionPtr>& sides = difference.arguments;
  if (difference.function != "-" || sides.size() != 2 || !std::ranges::all_of(sides, isTime)) return;
  Duration slack = 0;
  if (__builtin_mul_overflow(most + 1, sides[0]->kernel->unit, &slack) || !isInstant(slack)) return;
  orders.push_back({sides[negated ? 1 : 0]->arguments[0], sides[negated ? 0 : 1]->arguments[0], slack - 1});
}

/// What follows from `low <= high + slack`.
void addOrder(const ExpressionPtr& low, const ExpressionPtr& high, std::int64_t slack, std::vector<TimeOrder>& orders) {
  if (low->type == Type::Timestamp) return orders.push_back({low, high, slack});
  for (const bool negated : {false, true}) {
    const ExpressionPtr limit = foldConstants(negated ? low : high);
    const auto* count = std::get_if<std::int64_t>(&limit->constant);
    if (count == nullptr || !isInstant(*count)) continue;
    addOrderOfDifference(negated ? *high : *low, negated, (negated ? -*count : *count) + slack, orders);
  }
}

std::vector<TimeOrder> ordersIn(const ExpressionPtr& predicate) {
  std::vector<TimeOrder> orders;
  for (const ExpressionPtr& term : conjunctsOf(predicate)) {
    const std::string& name = term->function;
    const std::int64_t slack = name == "<" || name == ">" ? -1 : 0;
    if (name == "<" || name == "<=" || name == "=") addOrder(term->arguments[0], term->arguments[1], slack, orders);
    if (name == ">" || name == ">=" || name == "=") addOrder(term->arguments[1], term->arguments[0], slack, orders);
  }
  return orders;
}

/// The expression over one side's own columns. Null if it reads none, or others.
ExpressionPtr ofSideAlone(const ExpressionPtr& expression, std::size_t side, std::size_t leftWidth) {
  const std::vector<std::size_t> columns = columnsOf(*expression);
  const auto isOwn = [&](std::size_t column) { return (column < leftWidth) == (side == 0); };
  if (columns.empty() || !std::ranges::all_of(columns, isOwn)) return nullptr;
  return substituteColumns(expression, [&](const Expression& column) {
    return columnExpression(column.column - side * leftWidth, column.type);
  });
}

}  // namespace

TimeBounds::TimeBounds(const ExpressionPtr& predicate, const PlanNode& join) {
  if (std::ranges::any_of(join.inputs, [](const Stream& input) { return input.info.isTable || input.info.ends.open; }))
    return;
  const std::size_t leftWidth = join.inputs[0].info.schema.size();
  for (const TimeOrder& order : ordersIn(predicate)) {
    for (const std::size_t side : {0, 1}) {
      const ExpressionPtr own = ofSideAlone(order.late, side, leftWidth);
      const ExpressionPtr other = ofSideAlone(order.early, 1 - side, leftWidth);
      const std::optional<ColumnTime> time = own && other ? timeOf(other, join.inputs[1 - side]) : std::nullopt;
      if (time) bySide[side].push_back({own, shifted(order.slack, time->lag)});
    }
  }
}

ColumnTimes TimeBounds::timesOfSide(std::size_t side, const PlanNode& join) const {
  ColumnTimes own = timesOf(join.inputs[side]);
  if (join.inputs[1 - side].info.isTable) return own;
  ColumnTimes times(own.size());
  for (const LastChance& chance : bySide[side]) {
    const std::optional<Duration> lead = leadOverColumn(*chance.time);
    const std::size_t column = columnsOf(*chance.time)[0];
    if (!lead || !own[column]) continue;
    const Duration lag = shifted(*lead, chance.after);
    if (!times[column] || lag < times[column]->lag) times[column] = ColumnTime{std::max(lag, own[column]->lag)};
    // No partner comes later than the row itself.
    if (lag <= 0 && isStart(own[column])) return own;
  }
  return times;
}

Deadlines::Deadlines(const TimeBounds& bounds) {
  for (const std::size_t side : {0, 1}) {
    for (const LastChance& chance : bounds.bySide[side])
      bounds_[side].emplace_back(Evaluator(chance.time), chance.after);
  }
}

void Deadlines::begin(const Input& input) {
  for (const std::size_t side : {0, 1}) {
    const Batch& batch = input.batch(side);
    if (bounds_[side].empty() || batch.empty()) continue;
    ends_[side].clear();
    ends_[side].resize(batch.size(), kMaxTime);
    for (auto& [evaluator, after] : bounds_[side]) {
      const ColumnPtr times = evaluator.evaluate(batch);
      for (std::size_t row = 0; row < batch.size(); ++row) {
        const Time last = times->isNull(row) ? kMinTime : std::min(shifted(times->integer(row), after), kMaxTime);
        ends_[side][row] = std::min(ends_[side][row], std::max(last, batch.start(row)) + 1);
      }
    }
  }
}

}  // namespace nostos
