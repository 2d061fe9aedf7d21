#include "apps/service/watchdog.h"

#include "apps/service/latency_sampler.h"

namespace nostos {

Watchdog::Watchdog(QueryHost& host) : host_(host), latency_(std::make_shared<RecentRows>(LatencySampler::stream())) {}

void Watchdog::watchUntilStopped() {
  constexpr std::chrono::seconds kRemovalGrace(2);
  Engine& engine = host_.engine();
  LatencySampler sampler;
  while (!engine.awaitStop(std::chrono::seconds(1))) {
    const std::vector<NodeStatistics> figures = engine.statistics();
    latency_->append(sampler.sample(figures), false);
    // A removal waits for all that is under way, which a stalled sink or a runaway join may never finish.
    for (const std::string& name : host_.slowLeavers(kRemovalGrace))
      engine.abandon(name, "it was given up so that it could be removed");
    for (const HostedQuery& query : host_.queries()) {
      if (query.status.failure.empty()) continue;
      for (const RecentRowsPtr& stream : query.streams) stream->append({}, true);
    }
    const std::scoped_lock lock(mutex_);
    rates_.sample(figures);
  }
}

std::vector<RecentRowsPtr> Watchdog::streams() const {
  std::vector<RecentRowsPtr> all;
  for (const HostedQuery& query : host_.queries()) all.insert(all.end(), query.streams.begin(), query.streams.end());
  all.push_back(latency_);
  return all;
}

std::map<NodeId, double> Watchdog::rates() const {
  const std::scoped_lock lock(mutex_);
  return rates_.rates();
}

}  // namespace nostos
