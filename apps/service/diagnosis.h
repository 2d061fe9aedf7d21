// What the figures say about a query: its state, its latency, and why it may be silent.
#pragma once

#include "apps/service/overview.h"

namespace nostos {

/// "running", "paused", "ended" or "failed".
std::string stateOf(const HostedQuery& query, const Overview& now);

/// The nodes that merge several sources and are behind because of one, each with that source.
std::map<NodeId, NodeId> heldBackNodes(const Overview& now);

struct SinkEstimate {
  /// The reactivity latency, were the sources to run in real time.
  double seconds;
  /// From a source to the sink.
  std::vector<NodeId> path;
};

/// From the rates and times measured so far. None while the rate of a source is unknown.
std::vector<SinkEstimate> estimatesOf(const HostedQuery& query, const Overview& now,
                                      const std::map<NodeId, double>& rates);

/// Sentences about where rows wait, stop or are dropped.
std::vector<std::string> notesOn(const HostedQuery& query, const Overview& now);

}  // namespace nostos
