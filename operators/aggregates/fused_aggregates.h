// Aggregates that do their window's work too, and so keep only what the answer needs. Each gives the rows of the
// general operators that it stands for, in their order.
#pragma once

#include "operators/aggregates/aggregates.h"
#include "operators/windows/windows.h"

namespace nostos {

/// Over each group's last `rows` rows. With zero, over rows whose ends are known and never fall.
std::unique_ptr<Operator> makeQueueAggregate(AggregatePlan plan, std::size_t rows, const ColumnUse& use);

/// The groups are the partitions. After the aggregates the output has each session's start and end.
std::unique_ptr<Operator> makeSessionAggregate(const AggregatePlan& plan, const SessionRule& rule,
                                               const ColumnSet& used);

/// Input columns whose values count only the first time that they come together, in each group and window.
using DistinctColumns = std::vector<std::size_t>;

/// Over a tumbling window. `seesAllRows` is whether any row counts regardless of its values.
std::unique_ptr<Operator> makeDistinctAggregate(const AggregatePlan& plan, const std::vector<DistinctColumns>& sets,
                                                bool seesAllRows, const ColumnSet& used);

}  // namespace nostos
