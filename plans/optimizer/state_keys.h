// The keys by which a checkpoint finds each node's state again.
#pragma once

#include "plans/optimizer/plan_graph.h"

namespace nostos {

/// A short text for each node, from its kind, what its arguments mean, and its inputs' keys. No name and no spelling is
/// part of it, and a node that only renames has the key of its input. `sourceKey` gives that of a node without inputs.
ByNode<std::string> stateKeys(const Roots& roots, const std::function<std::string(const PlanNode&)>& sourceKey);

}  // namespace nostos
