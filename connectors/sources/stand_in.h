// Files that are read with another source's columns: in its place, or as its history.
#pragma once

#include "nostos/catalogue.h"

namespace nostos {

std::vector<ParameterSpec> standInParameters();

/// Gives a source's `bind` the parameters `standIn` and `warm`.
std::function<PlanNode(const Call&)> withStandIns(std::function<PlanNode(const Call&)> bind);

}  // namespace nostos
