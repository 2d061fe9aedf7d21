// What a resumed run must say or refuse, because its input had ended or its output has changed.
#pragma once

#include "plans/engine/recovery.h"
#include "plans/engine/running_plan.h"

namespace nostos {

/// `ids` are the plan's nodes in `running`. Throws PlanError rather than empty a file that no row would come to.
void reviewResume(const PlannedNodes& plan, const std::vector<std::optional<NodeId>>& ids, const RunningPlan& running,
                  const std::set<NodeId>& endedSources, Recovery& recovery);

}  // namespace nostos
