// What a service does once a second: it samples latencies and paces, and frees removals that are stuck.
#pragma once

#include "apps/service/query_host.h"

namespace nostos {

/// Any thread may look.
class Watchdog {
 public:
  explicit Watchdog(QueryHost& host);

  /// Until a stop, or a failure of the service as a whole.
  void watchUntilStopped();
  /// The streams of all queries, and nostos.latency.
  std::vector<RecentRowsPtr> streams() const;
  /// Throws a Refusal with the nearest name.
  RecentRowsPtr stream(const std::string& name) const;
  /// With the paces of the sources.
  Overview overview() const;

 private:
  /// Warns once of each sink whose latency has parted from its prediction.
  void tellOfPartings();

  QueryHost& host_;
  std::set<NodeId> parted_;
  RecentRowsPtr latency_;
  mutable std::mutex mutex_;
  SourcePaces paces_;
};

}  // namespace nostos
