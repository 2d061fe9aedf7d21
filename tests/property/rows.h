// Streams as plain lists of rows, and the ways in which two can agree.
#pragma once

#include <functional>
#include <string>
#include <vector>

#include "nostos/types.h"

namespace nostos::naive {

using Values = std::vector<Value>;
using Columns = std::vector<std::size_t>;
using Predicate = std::function<bool(const Values&)>;

struct Row {
  Values values;
  Time start = 0;
  Time end = kInfinity;
};
using Rows = std::vector<Row>;

inline bool isNull(const Value& value) { return std::holds_alternative<std::monostate>(value); }
/// A Timestamp counts milliseconds.
double numberOf(const Value& value);
Values pick(const Values& values, const Columns& columns);
Values joined(Values left, const Values& right);

/// How much of an operator's output its definition fixes.
enum class Precision : std::uint8_t {
  /// Row by row, with doubles that may differ by rounding.
  Order,
  /// Rows with equal starts may come in any order.
  Bag,
  /// The same bag at every instant, however it is cut into rows.
  Snapshots,
};

bool agree(const Rows& actual, const Rows& expected, Precision precision);
bool isOrderedAndNotEmpty(const Rows& rows);
/// Exact: equal text means equal bits.
std::string textOf(const Rows& rows);

}  // namespace nostos::naive
