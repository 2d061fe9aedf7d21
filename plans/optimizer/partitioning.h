// How a whole plan could run in independent parts: by the keys that its nodes state, or in slices of time.
#pragma once

#include <map>
#include <set>

#include "plans/optimizer/plan_graph.h"

namespace nostos {

/// The sources of which every part gets all rows.
using Broadcast = std::set<const PlanNode*>;

struct Partitioning {
  /// The column of each source whose value picks a row's part.
  std::map<const PlanNode*, std::size_t> bySource;
  /// The columns of the result that still hold that value.
  std::vector<std::size_t> columns;
};

struct PlanDivision {
  /// Each way to divide the sources' rows so that the parts' results together are the whole result. Every part must
  /// still hear all heartbeats. A join on `a.k = b.k` and then GROUP BY `b.k` has one way: by `k` in both sources.
  std::vector<Partitioning> ways;
  /// No row affects another, so any division will do.
  bool isFree = false;
  /// The first node that leaves no way.
  const PlanNode* obstacle = nullptr;
};

PlanDivision divideByKeys(const PlanNodePtr& root, const Broadcast& broadcast = {});

/// The results that start in [a, b) follow from the rows that start in [a - back, b + ahead).
struct TimeReach {
  Duration back = 0;
  Duration ahead = 0;
  /// The first node of which no bound is known.
  const PlanNode* obstacle = nullptr;
};

TimeReach timeReachOf(const PlanNodePtr& root, const Broadcast& broadcast = {});

bool onlySetsEnds(const PlanNode& node);
/// With the nodes that follow from them alone.
Broadcast withAllThatFollows(Broadcast broadcast, const PlanNodePtr& root);
/// For a node that looks each row of one input up in the other, which is broadcast: the first of the two.
std::optional<std::size_t> inputLookingUp(const PlanNode& node, const Broadcast& broadcast);

}  // namespace nostos
