// Which nodes run, and which queries need which. It is a value, so that a change can be planned on a copy.
#pragma once

#include "nostos/query.h"
#include "plans/engine/planned_nodes.h"

namespace nostos {

bool hasFinished(const std::vector<RunningNode>& query, const std::set<NodeId>& endedSources);

struct RunningPlan {
  struct Entry {
    PlanNodePtr node;
    std::vector<NodeId> inputs;
    ColumnUse use;
    std::string fingerprint;
    NodeIdentity identity;
    std::vector<ColumnSet> checked;
    /// Whether a later query may read it: a source, or a stateless operator behind one.
    bool joinable = false;
    ClockHeartbeat clock{};
    Source* source = nullptr;
    Sink* sink = nullptr;
    std::set<std::string> queries{};
    /// For a source that an edit has kept: its definition in the edited query.
    std::shared_ptr<SourceDefinition> redeclared{};
    /// For a source or sink, as of the last checkpoint.
    std::shared_ptr<const SavedNode> lastState{};
  };
  struct Clock {
    ClockHeartbeat clock;
    std::string query;
  };
  struct QueryEntry {
    std::uint64_t generation = 0;
    /// Each after its inputs.
    std::vector<RunningNode> nodes{};
    /// Once it has failed: where its sinks and live sources stood.
    std::vector<SavedNode> retired{};
  };

  /// Sets `running` for the nodes that can be shared without changing a result.
  void join(PlannedNodes& plan, bool sharesOperators) const;
  /// Sets `running` and `predecessor` for what an edited query keeps of the `earlier` nodes that it ran on. Throws
  /// PlanError for an edited source that is still being read.
  void keep(PlannedNodes& plan, const std::vector<RunningNode>& earlier, const std::set<NodeId>& endedSources);
  /// The query lets go of its nodes.
  void release(const std::string& query);
  /// Takes out the nodes that no query needs, and returns them.
  std::map<NodeId, Entry> dropUnused();

  ClockHeartbeat clockOf(const std::string& sourceFingerprint) const;
  std::set<std::uint64_t> generationsOf(const Entry& node) const;

  std::map<NodeId, Entry> nodes;
  std::map<std::string, QueryEntry> queries;
  /// What HEARTBEATs ask of sources, by their fingerprints. The last one counts.
  std::map<std::string, Clock> clocks;
  NodeId nextId = 1;
  std::uint64_t nextGeneration = 0;
};

}  // namespace nostos
