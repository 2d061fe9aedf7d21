// What the figures say about a query: its state, its latency, and why it may be silent.
#pragma once

#include "apps/service/overview.h"

namespace nostos {

/// "running", "paused", "ended" or "failed".
std::string stateOf(const HostedQuery& query, const Overview& now);

/// The nodes that merge several sources and wait for one that is silent or far behind, each with that source.
std::map<NodeId, NodeId> heldBackNodes(const Overview& now);

struct SinkEstimate {
  /// The reactivity latency, were the sources to run in real time.
  double seconds;
  /// From a source to the sink.
  std::vector<NodeId> path;
  /// The part of it that the sink's own figures measure.
  double processing;
  /// Set if their median is far above that.
  std::string warning;
};

/// From the rates and times measured so far. None while the rate of a source is unknown.
std::vector<SinkEstimate> estimatesOf(const HostedQuery& query, const Overview& now);

struct Silence {
  std::string source;
  double seconds;
};

/// The longest among its sources.
std::optional<Silence> silenceOf(const HostedQuery& query, const Overview& now);
/// Whether a source or sink keeps it from running at the rates that its estimate assumes.
bool isStalled(const HostedQuery& query, const Overview& now);

/// Sentences about where rows wait, stop or are dropped.
std::vector<std::string> notesOn(const HostedQuery& query, const Overview& now);

}  // namespace nostos
