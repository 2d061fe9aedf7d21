#pragma once

#include "nostos/plan_node.h"

namespace nostos {

/// For a stream whose rows start at deadlines: holds each back until the sources' own time has reached it, and drops
/// those that it never reaches. So the end of input raises no alarm.
PlanNode dropDeadlinesPastInput(const Stream& deadlines);

}  // namespace nostos
