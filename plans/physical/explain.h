// Shows a plan before and after the optimizer.
#pragma once

#include "plans/physical/physical_plan.h"

namespace nostos {

std::string explainText(const Roots& logical, const PhysicalPlan& physical);
std::string explainGraphviz(const Roots& logical, const PhysicalPlan& physical);

}  // namespace nostos
