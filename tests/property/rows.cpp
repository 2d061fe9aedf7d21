#include "tests/property/rows.h"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>
#include <map>

namespace nostos::naive {
namespace {

bool nearlyEqual(const Value& a, const Value& b) {
  if (!std::holds_alternative<double>(a) || !std::holds_alternative<double>(b)) return a == b;
  return std::abs(numberOf(a) - numberOf(b)) <= 1e-7 * std::max(1.0, std::abs(numberOf(b)));
}

/// Each change in how often some values are valid, or how often each whole row occurs.
std::map<std::tuple<Time, Time, Values>, int> changesOf(const Rows& rows, bool wholeRows) {
  std::map<std::tuple<Time, Time, Values>, int> changes;
  for (const Row& row : rows) {
    ++changes[{row.start, wholeRows ? row.end : 0, row.values}];
    if (!wholeRows && row.end != kInfinity) --changes[{row.end, 0, row.values}];
  }
  std::erase_if(changes, [](const auto& change) { return change.second == 0; });
  return changes;
}

std::string timeText(Time time) {
  if (!isInstant(time)) return time == kInfinity ? "inf" : time == kBeginning ? "-inf" : "open";
  return time % kMillisecond == 0 ? std::to_string(time / kMillisecond) : fmt::format("{}ns", time);
}

std::string valueText(const Value& value) {
  if (const auto* text = std::get_if<std::string>(&value)) return "'" + *text + "'";
  if (const auto* time = std::get_if<Timestamp>(&value)) return "@" + timeText(time->nanoseconds);
  if (const auto* whole = std::get_if<std::int64_t>(&value)) return std::to_string(*whole);
  if (const auto* flag = std::get_if<bool>(&value)) return *flag ? "true" : "false";
  return isNull(value) ? "null" : std::isnan(numberOf(value)) ? "NaN" : fmt::format("{:#}", numberOf(value));
}

}  // namespace

double numberOf(const Value& value) {
  if (const auto* time = std::get_if<Timestamp>(&value))
    return static_cast<double>(floorDivide(time->nanoseconds, kMillisecond));
  const auto* whole = std::get_if<std::int64_t>(&value);
  return whole != nullptr ? static_cast<double>(*whole) : std::get<double>(value);
}

Values pick(const Values& values, const Columns& columns) {
  Values picked;
  for (const std::size_t column : columns) picked.push_back(values[column]);
  return picked;
}

Values joined(Values left, const Values& right) {
  left.insert(left.end(), right.begin(), right.end());
  return left;
}

bool agree(const Rows& actual, const Rows& expected, Precision precision) {
  if (precision != Precision::Order) {
    return changesOf(actual, precision == Precision::Bag) == changesOf(expected, precision == Precision::Bag);
  }
  return std::ranges::equal(actual, expected, [](const Row& a, const Row& b) {
    return a.start == b.start && a.end == b.end && std::ranges::equal(a.values, b.values, nearlyEqual);
  });
}

bool isOrderedAndNotEmpty(const Rows& rows) {
  return std::ranges::is_sorted(rows, {}, &Row::start) &&
         std::ranges::all_of(rows, [](const Row& row) { return row.start < row.end && !isOpen(row.end); });
}

std::string textOf(const Rows& rows) {
  std::string text;
  for (const Row& row : rows) {
    for (const Value& value : row.values) text += valueText(value) + " ";
    text += fmt::format("[{}, {})\n", timeText(row.start), timeText(row.end));
  }
  return text;
}

}  // namespace nostos::naive
