// Which column holds the time, how it is spelt, and whether the rows are in its order.
#pragma once

#include "connectors/inference/inference.h"
#include "connectors/inference/time_candidates.h"

namespace nostos {

/// Supplies `time`, `dateFormat`, `baseTimeUnit` and `sort`, and changes the columns' types to suit.
void inferTime(const TimeSearch& search, Inference& inference);
/// Supplies `time` and `baseTimeUnit` as release 0.1 did.
void inferTimeAsReleased(const TimeSearch& search);

}  // namespace nostos
