// A physical plan on its way into the graph: for each node, whether it runs already, resumes a state or starts afresh.
#pragma once

#include "plans/engine/checkpoint_file.h"
#include "plans/physical/physical_plan.h"

namespace nostos {

struct PlannedNode {
  PlanNodePtr node;
  /// Positions in PlannedNodes::nodes.
  std::vector<std::size_t> inputs;
  ColumnUse use;
  std::string fingerprint;
  NodeIdentity identity;
  /// For each input, the columns in which a bad value costs it the row.
  std::vector<ColumnSet> checked;

  /// At most one of these is set: the running node that serves as it, the state that it resumes, or the running sink
  /// whose output it carries on.
  std::optional<NodeId> running{};
  const SavedNode* saved = nullptr;
  std::optional<NodeId> predecessor{};
  /// Whether its output goes on where an earlier node's stopped, so that state which was built on that still fits.
  bool continues = false;
  /// For a sink: the keys of the operators with state that feed it, by their labels.
  std::multimap<std::string, std::string> upstream{};
};

struct PlannedNodes {
  /// A node keeps the columns that it has in the checkpoint, if those are all that it needs.
  PlannedNodes(const Roots& logical, const PlanningSettings& settings, const Checkpoint* resumed,
               const std::vector<std::size_t>& queryOfRoot);

  bool inputsContinue(const PlannedNode& node) const;
  /// A table passes only once, so an operator that starts afresh behind one which has passed gets a copy of its own.
  void readTablesAgain();
  /// For each node, whether it is upstream of these without a running node between.
  std::vector<bool> neededBy(const std::vector<std::size_t>& readers) const;
  /// For each node, whether no row can come to it any more, given which sources have ended. Tables only look up.
  std::vector<bool> exhausted(const std::function<bool(std::size_t source)>& hasEnded) const;

  /// Each after its inputs, and the sinks last: a source that cannot be opened must fail before a file is made.
  std::vector<PlannedNode> nodes;
  /// In the order of the logical roots.
  std::vector<std::size_t> roots;
};

/// A sink's key covers only where it writes and what columns, so that it goes on when the query before it is edited.
NodeIdentity identityOfSink(const PlanNode& sink);

}  // namespace nostos
