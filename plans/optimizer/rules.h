// Rewrites of the logical plan. None changes a byte of any result. Each returns the same roots if it does not apply.
#pragma once

#include "plans/optimizer/plan_graph.h"

namespace nostos {

Roots foldConstantExpressions(const Roots& roots);
/// Selections that are always true, projections that keep every column, and unions of one input.
Roots removeIdleOperators(const Roots& roots);
/// Makes one projection of two, where the first only picks columns.
Roots fuseProjections(const Roots& roots);
/// Moves each term of a predicate as far upstream as it commutes, but never into a part that has other readers.
Roots pushSelections(const Roots& roots);
Roots pushSelectionsUpToLiveState(const Roots& roots);
Roots shareEqualSubplans(const Roots& roots);
/// A port or a pipe can be read only once, so this is done even without the optimizer.
Roots shareEqualSources(const Roots& roots);

}  // namespace nostos
