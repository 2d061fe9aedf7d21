#pragma once

#include "plans/engine/running_plan.h"

namespace nostos {

/// Tells each source of `plan` what its readers need. Until a change has passed, those that are `leaving` count too.
void tellSourcesOfReaders(const RunningPlan& plan, const std::map<NodeId, RunningPlan::Entry>& leaving = {});

}  // namespace nostos
