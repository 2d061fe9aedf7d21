#pragma once

#include "plans/optimizer/plan_graph.h"

namespace nostos {

struct OptimizerSettings {
  bool rewrite = true;
  bool share = true;
};

/// Applies the rules in their order, and appends the names of those that changed something to `fired`.
Roots optimize(Roots roots, const OptimizerSettings& settings, std::vector<std::string>& fired);

}  // namespace nostos
