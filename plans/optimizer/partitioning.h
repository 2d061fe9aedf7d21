// By which columns a whole plan could run in independent parts, from the keys that its nodes state.
#pragma once

#include <map>

#include "plans/optimizer/plan_graph.h"

namespace nostos {

struct Partitioning {
  /// The column of each source whose value picks a row's part.
  std::map<const PlanNode*, std::size_t> bySource;
  /// The columns of the result that still hold that value.
  std::vector<std::size_t> columns;
};

/// Each way to divide the sources' rows so that the parts' results together are the whole result. Every part must
/// still hear all heartbeats. A join on `a.k = b.k` and then GROUP BY `b.k` has one way: by `k` in both sources.
std::vector<Partitioning> partitioningsOf(const PlanNodePtr& root);

}  // namespace nostos
