// Walks over a logical plan, which is the set of nodes upstream of its roots.
#pragma once

#include <functional>
#include <string>
#include <unordered_map>
#include <vector>

#include "nostos/query.h"

namespace nostos {

/// The sinks, and sources that run even without a reader.
using Roots = std::vector<PlanNodePtr>;

template <class T>
using ByNode = std::unordered_map<const PlanNode*, T>;

/// Rebuilds the plan from the sources down. `replace(node, original)` gets each node with its inputs already replaced,
/// and returns a stream to read instead. A node with several ports can only be replaced by one with the same ports.
Roots rebuild(const Roots& roots, const std::function<Stream(const PlanNodePtr&, const PlanNode&)>& replace);

/// FNV-1a in 128 bits. Checkpoints store it, so it cannot be a library's unspecified hash.
std::string digest(std::string_view text);

bool isColumn(const ExpressionPtr& expression);
/// Whether it is a projection that keeps each column in its place, or a union of one input.
bool onlyRenames(const PlanNode& node);

/// A short text for each node, equal for nodes that compute the same from the same sources, and stable between runs.
ByNode<std::string> fingerprints(const Roots& roots);
/// The same for one node's own definition, given that of whatever it should depend on.
std::string fingerprintOf(const PlanNode& node, const std::string& upstream);

}  // namespace nostos
