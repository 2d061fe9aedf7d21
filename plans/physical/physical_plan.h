// The plan as it will run: optimized, with waits for ends where they are read, and with unused columns pruned.
#pragma once

#include <set>

#include "plans/optimizer/optimizer.h"

namespace nostos {

/// The choices that change how state is laid out: the fused forms, and the pruning of columns.
std::set<std::string> allForms();

struct PlanningSettings {
  OptimizerSettings optimizer;
  /// Sources give every column, because a query that comes later may read any.
  bool wholeSources = false;
  /// What the sources give is kept for other plans, so they leave nothing out.
  bool isRecorded = false;
  /// A bad value costs only the queries that read its column, where a source can tell.
  bool checksByQuery = false;
  /// No filter moves, so that an operator's saved state still fits after an edit downstream.
  bool stableState = false;
  /// Those that may be used. A run that resumes has only those that its checkpoint had.
  std::set<std::string> forms = allForms();
};

struct PhysicalPlan {
  /// In the order of the logical roots.
  Roots roots;
  /// Each after its inputs.
  std::vector<PlanNodePtr> nodes;
  ByNode<ColumnUse> use;
  /// See CheckedColumns.
  ByNode<std::vector<ColumnSet>> checked;
  ByNode<std::string> fingerprint;
  std::vector<std::string> firedRules;
};

/// With `checksByQuery`, `queryOfRoot` numbers the query of each root.
PhysicalPlan makePhysicalPlan(const Roots& logical, PlanningSettings settings,
                              const std::vector<std::size_t>& queryOfRoot = {});

/// Works out `use` again. `widen` may add to the output columns of each node, which its inputs must then supply.
void widenUse(PhysicalPlan& plan, const PlanningSettings& settings,
              const std::function<void(const PlanNode&, std::vector<ColumnSet>&)>& widen);

/// One message for each operator whose state grows for as long as input comes.
std::vector<std::string> growthWarnings(const Roots& roots);

}  // namespace nostos
