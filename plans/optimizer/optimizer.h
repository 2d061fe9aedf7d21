#pragma once

#include "plans/optimizer/plan_graph.h"

namespace nostos {

struct OptimizerSettings {
  bool rewrite = true;
  bool share = true;
  /// No filter moves ahead of state that a live source feeds, so that an edit of the filter keeps that state.
  bool sparesLiveState = false;
};

/// Applies the rules in their order, and appends the names of those that changed something to `fired`.
Roots optimize(Roots roots, const OptimizerSettings& settings, std::vector<std::string>& fired);

}  // namespace nostos
