// Keeps from the sinks what a warmed source's history has decided and is over.
#pragma once

#include "plans/optimizer/plan_graph.h"

namespace nostos {

/// Puts a gate before each sink that a warmed source feeds.
Roots withHistoryGates(const Roots& roots);

}  // namespace nostos
