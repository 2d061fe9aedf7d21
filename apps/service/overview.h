// The queries of a service and their figures at one moment.
#pragma once

#include "apps/service/hosted_query.h"
#include "apps/service/source_paces.h"

namespace nostos {

using NodeId = std::uint64_t;

struct Overview {
  HostedQueries queries;
  /// A query that is being removed may have nodes that are no longer here.
  std::map<NodeId, NodeStatistics> figures{};
  /// Of the sources, where the watchdog has made the overview.
  std::map<NodeId, Pace> paces{};

  /// In the order of the query's nodes.
  std::vector<const NodeStatistics*> figuresOf(const HostedQuery& query) const;
  Pace paceOf(NodeId source) const { return paces.contains(source) ? paces.at(source) : Pace(); }
  /// Empty unless it has failed.
  std::string failureOf(const HostedQuery& query) const;
  /// A sink of the query that has taken nothing for some seconds, or null.
  const NodeStatistics* stalledSinkOf(const HostedQuery& query) const;
};

}  // namespace nostos
