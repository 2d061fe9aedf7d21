// What OVER's binder hands to its operator.
#pragma once

#include <limits>

#include "operators/aggregates/aggregates.h"
#include "operators/relational/sort_order.h"

namespace nostos {

/// The rows around the current one, by position or by their value in the order. An offset is negative for earlier rows.
struct Frame {
  static constexpr std::int64_t kFirst = std::numeric_limits<std::int64_t>::min();
  static constexpr std::int64_t kLast = std::numeric_limits<std::int64_t>::max();

  bool isRange = true;
  std::int64_t from = kFirst;
  std::int64_t to = 0;

  bool operator==(const Frame&) const = default;
};

struct WindowFunction {
  enum class Kind : std::uint8_t { RowNumber, Rank, DenseRank, Shift, Aggregate };
  Kind kind = Kind::Aggregate;
  Type type = Type::Long;
  /// Positions in OverPlan::stored. A Shift has its value, and perhaps one for where there is no such row.
  std::vector<std::size_t> arguments{};
  /// For a Shift: how many rows ahead, or if negative back.
  std::int64_t offset = 0;
  bool skipsNulls = false;
  Frame frame{};
  std::function<std::unique_ptr<Accumulator>()> make{};
};

struct OverPlan {
  enum class Mode : std::uint8_t {
    /// A row's results follow from the rows up to it.
    AtOnce,
    /// They need the other rows of its instant too.
    AfterInstant,
    /// All rows of a partition start at one instant.
    WholePartitions,
    /// They need later rows, so rows leave in the order in which they are decided.
    Ahead,
  };
  Mode mode = Mode::AtOnce;
  Schema input;
  /// The input's columns, then the values of `arguments`.
  Schema stored;
  std::vector<ExpressionPtr> arguments{};
  std::vector<WindowFunction> functions{};
  /// Without `bucket`.
  std::vector<std::size_t> partition{};
  /// A column of the partition that never falls, so that a new value ends all partitions.
  std::optional<std::size_t> bucket{};
  SortOrder order{};
  /// Whether the order is by the one column that is each row's start.
  bool isOrderedByStart = false;
  /// In the mode Ahead: how far the start must have passed a row's, if it must.
  std::optional<Duration> wait{};
  /// If set, no row that started longer ago than this matters.
  std::optional<Duration> memory{};

  /// Whether the order is by one whole number or time, which a RANGE can measure.
  bool isMeasurable() const {
    return order.size() == 1 && order[0].type != Type::String && order[0].type != Type::Double;
  }
};

/// OVER's `makeOperator`, by which a rule knows it.
struct OverMaker {
  std::unique_ptr<Operator> operator()(const ColumnUse& use) const;
  OverPlan plan;
};

/// For aggregates alone, each over its whole partition.
std::optional<PlanNode> overAsTotals(const PlanNode& node);

/// Its input is in the plan's order within each partition.
std::unique_ptr<Operator> makeOver(const OverPlan& plan, const ColumnUse& use, bool asPart);
/// A faster form with the same results, or null if the plan has none.
std::unique_ptr<Operator> makeOverEarlierRows(const OverPlan& plan, const ColumnUse& use, bool asPart);

}  // namespace nostos
