// The plan as it will run: optimized, with waits for ends where they are read, and with unused columns pruned.
#pragma once

#include "plans/optimizer/optimizer.h"

namespace nostos {

struct PlanningSettings {
  OptimizerSettings optimizer;
  /// Sources give every column, because a query that comes later may read any.
  bool wholeSources = false;
  /// Operators stay as written and keep every column, so that their saved state still fits after an edit downstream.
  bool stableState = false;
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

/// One message for each operator whose state grows for as long as input comes.
std::vector<std::string> growthWarnings(const Roots& roots);

}  // namespace nostos
