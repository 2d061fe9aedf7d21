#include "apps/service/watchdog.h"

#include "apps/service/http.h"
#include "apps/service/latency_sampler.h"
#include "nostos/text.h"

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
    paces_.sample(figures, steadySeconds());
  }
}

std::vector<RecentRowsPtr> Watchdog::streams() const {
  std::vector<RecentRowsPtr> all;
  for (const HostedQuery& query : host_.queries()) all.insert(all.end(), query.streams.begin(), query.streams.end());
  all.push_back(latency_);
  return all;
}

RecentRowsPtr Watchdog::stream(const std::string& name) const {
  std::vector<std::string> names;
  for (const RecentRowsPtr& rows : streams()) {
    if (sameName(names.emplace_back(rows->stream().name), name)) return rows;
  }
  throw Refusal(Status::NotFound, unknownName("stream", excerpt(name), names));
}

Overview Watchdog::overview() const {
  Overview now = host_.overview();
  const std::scoped_lock lock(mutex_);
  now.paces = paces_.paces(now.figures, steadySeconds());
  return now;
}

}  // namespace nostos
