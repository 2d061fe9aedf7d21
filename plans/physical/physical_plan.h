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
  ByNode<std::string> fingerprint;
  std::vector<std::string> firedRules;
};

PhysicalPlan makePhysicalPlan(const Roots& logical, PlanningSettings settings);

/// Works out `use` again. `widen` may add to the output columns of each node, which its inputs must then supply.
void widenUse(PhysicalPlan& plan, const PlanningSettings& settings,
              const std::function<void(const PlanNode&, std::vector<ColumnSet>&)>& widen);

/// One message for each operator whose state grows for as long as input comes.
std::vector<std::string> growthWarnings(const Roots& roots);

}  // namespace nostos
