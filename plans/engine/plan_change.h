// One change of the running plan. It is worked out on a copy, so that nothing has changed if a query cannot start.
#pragma once

#include "plans/engine/recovery.h"
#include "plans/engine/running_plan.h"
#include "runtime/graph.h"

namespace nostos {

struct QueryPlan {
  std::string name;
  Roots roots;
  OptimizerSettings optimizer;
  bool paused = false;
  /// See NodeDescription::secondary.
  bool secondary = false;
  /// Its HEARTBEATs, which act on their sources even where nothing reads them.
  std::vector<PlanNodePtr> clocks{};
  /// If set, the query is planned alone, and when it cannot start this hears why and the others go on.
  std::function<void(const std::string& error)> onRefused{};
};

class PlanChange {
 public:
  /// Opens a node's source or sink, or makes its operator.
  using Opener = std::function<NodeSpec(const PlannedNode&, ClockHeartbeat)>;

  PlanChange(RunningPlan running, PlanningSettings planning, Opener open)
      : next_(std::move(running)), planning_(std::move(planning)), open_(std::move(open)) {}

  /// The recovery, if any, must live until `apply` returns.
  void add(const std::vector<QueryPlan>& queries, std::uint64_t generation, Recovery* recovery);
  /// Returns the titles of the operators that start afresh.
  std::vector<std::string> replace(const QueryPlan& query, const std::set<NodeId>& endedSources);
  void remove(const std::string& query);
  void retire(const std::string& query);

  /// Carries it out at one barrier, and returns what runs from then on.
  RunningPlan apply(Graph& graph);

 private:
  PlannedNodes plan(const std::vector<QueryPlan>& queries, std::uint64_t generation,
                    const Recovery* recovery = nullptr);
  /// Opens what is needed and does not run yet. Returns the id of each node that the queries need.
  std::vector<std::optional<NodeId>> place(PlannedNodes& plan, const std::vector<QueryPlan>& queries,
                                           const Recovery* from);
  NodeId start(PlannedNode& planned, std::vector<NodeId> inputs, const Recovery* from);
  void assign(const QueryPlan& query, const PlannedNodes& plan, const std::vector<std::size_t>& roots,
              const std::vector<std::optional<NodeId>>& ids);

  RunningPlan next_;
  PlanningSettings planning_;
  Opener open_;
  GraphChange change_;
  std::vector<std::unique_ptr<Recovery>> ofFailedQueries_;
  /// The failed query that keeps the last state of each of these sinks.
  std::map<NodeId, std::string> retiring_;
};

}  // namespace nostos
