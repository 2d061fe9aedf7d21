// Rules that put one operator in the place of a window and its aggregate. They look at the plan as written and apply
// with or without the optimizer, so the order of floating-point additions is the same either way.
#pragma once

#include <set>

#include "plans/optimizer/plan_graph.h"

namespace nostos {

/// The names of all rules. A checkpoint records those that its run had, so a name never changes its meaning.
std::set<std::string> fusedForms();

/// Applies those in `allowed`, and appends the names of those that fitted to `fired`.
Roots withFusedForms(const Roots& roots, const std::set<std::string>& allowed, std::vector<std::string>& fired);

}  // namespace nostos
