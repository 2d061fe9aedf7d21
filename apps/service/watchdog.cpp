#include "apps/service/watchdog.h"

#include "apps/common/messages.h"
#include "apps/service/diagnosis.h"
#include "apps/service/http.h"
#include "apps/service/latency_sampler.h"
#include "nostos/text.h"

namespace nostos {

Watchdog::Watchdog(QueryHost& host) : host_(host), latency_(std::make_shared<RecentRows>(LatencySampler::stream())) {}

void Watchdog::watchUntilStopped() {
  constexpr std::chrono::seconds kRemovalGrace(2);
  constexpr std::uint64_t kRoundsPerComparison = 5;
  Engine& engine = host_.engine();
  LatencySampler sampler;
  for (std::uint64_t round = 1; !engine.awaitStop(std::chrono::seconds(1)); ++round) {
    if (round % kRoundsPerComparison == 0) tellOfPartings();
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

void Watchdog::tellOfPartings() {
  const Overview now = overview();
  const std::set<NodeId> told = std::exchange(parted_, {});
  for (const HostedQuery& query : now.queries) {
    for (const SinkEstimate& each : estimatesOf(query, now)) {
      if (each.warning.empty() || !parted_.insert(each.path.back()).second) continue;
      if (!told.contains(each.path.back())) tell("warning: {}\n", each.warning);
    }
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
