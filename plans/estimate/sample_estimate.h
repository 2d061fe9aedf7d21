// The estimate of a logical plan, with what its sample data says if the settings ask for that.
#pragma once

#include "nostos/estimate.h"
#include "plans/physical/physical_plan.h"

namespace nostos {

Estimate estimateSinks(const Roots& sinks, const PlanningSettings& planning, EstimateSettings settings);

}  // namespace nostos
