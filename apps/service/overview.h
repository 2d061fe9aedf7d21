// The queries of a service and their figures at one moment.
#pragma once

#include "apps/service/hosted_query.h"

namespace nostos {

using NodeId = std::uint64_t;

struct Overview {
  HostedQueries queries;
  /// A query that is being removed may have nodes that are no longer here.
  std::map<NodeId, NodeStatistics> figures{};

  /// In the order of the query's nodes.
  std::vector<const NodeStatistics*> figuresOf(const HostedQuery& query) const;
  /// Empty unless it has failed.
  std::string failureOf(const HostedQuery& query) const;
  /// A sink of the query that has taken nothing for some seconds, or null.
  const NodeStatistics* stalledSinkOf(const HostedQuery& query) const;
};

}  // namespace nostos
