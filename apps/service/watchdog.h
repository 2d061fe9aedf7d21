// What a service does once a second: it samples latencies and rates, and frees removals that are stuck.
#pragma once

#include "apps/service/query_host.h"
#include "apps/service/source_rates.h"

namespace nostos {

/// Any thread may look.
class Watchdog {
 public:
  explicit Watchdog(QueryHost& host);

  /// Until a stop, or a failure of the service as a whole.
  void watchUntilStopped();
  /// The streams of all queries, and nostos.latency.
  std::vector<RecentRowsPtr> streams() const;
  /// Rows a second of event time, for the sources where that is known.
  std::map<NodeId, double> rates() const;

 private:
  QueryHost& host_;
  RecentRowsPtr latency_;
  mutable std::mutex mutex_;
  SourceRates rates_;
};

}  // namespace nostos
