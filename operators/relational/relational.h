// Operators for SQL without windows. To them a row is an event that never ends, as a row of a database does.
// A result starts at the instant that decides it, and what only the end of input decides leaves as a table.
#pragma once

#include "nostos/catalogue.h"
#include "nostos/timing.h"
#include "operators/relational/sort_order.h"
#include "operators/rows/building_blocks.h"
#include "operators/state/column_times.h"

namespace nostos {

OperatorSpec bucketSpec();
OperatorSpec sortSpec();
OperatorSpec limitSpec();
OperatorSpec finalSpec();
OperatorSpec topRowsSpec();
OperatorSpec overSpec();
OperatorSpec semiJoinSpec();
OperatorSpec asOfJoinSpec();
OperatorSpec eachSessionSpec();
OperatorSpec gapFillSpec();
OperatorSpec matchRecognizeSpec();

/// A node on these inputs that ignores their ends, with one output like the first input whose rows never end.
PlanNode endlessNode(const Call& call, std::vector<Stream> inputs);

// Each of these gives a node that counts as part of `whole`, or the input itself if that is as wanted already.

/// If the first key follows time, rows leave as time passes it and start at it. Otherwise they leave as a table.
Stream sortedBy(const PlanNode& whole, const Stream& input, const SortOrder& order);
/// Each row starts at its value of a Timestamp column. Rows where that is null are dropped.
Stream inTimeOrder(const PlanNode& whole, const Stream& input, std::size_t column);
/// For a column that is a function of the start: the same without a wait. Without a column, the rows as a table.
Stream restarted(const PlanNode& whole, const Stream& input, std::optional<std::size_t> column);

}  // namespace nostos
