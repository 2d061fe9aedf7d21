#include "apps/service/source_paces.h"

#include <algorithm>

namespace nostos {
namespace {

void remember(std::deque<double>& recent, double value) {
  constexpr std::size_t kKeptValues = 15;
  recent.push_back(value);
  if (recent.size() > kKeptValues) recent.pop_front();
}

std::optional<double> medianOf(std::deque<double> values) {
  std::ranges::sort(values);
  return values.empty() ? std::nullopt : std::optional(values[values.size() / 2]);
}

}  // namespace

void SourcePaces::sample(const std::vector<NodeStatistics>& figures, double now) {
  std::map<std::uint64_t, Seen> running;
  for (const NodeStatistics& node : figures) {
    if (node.role != NodeStatistics::Role::Source) continue;
    Seen& seen = running[node.id] = std::move(sources_[node.id]);
    const std::uint64_t rows = node.source.rows;
    if (seen.changedAt && seen.rows > 0 && rows != seen.rows) remember(seen.pauses, now - *seen.changedAt);
    if (std::exchange(seen.rows, rows) != rows || !seen.changedAt) seen.changedAt = now;

    if (!isInstant(node.heartbeat) || node.heartbeat == seen.heartbeat || rows == seen.rowsAtHeartbeat) continue;
    const double seconds = (static_cast<double>(node.heartbeat) - static_cast<double>(seen.heartbeat)) / kSecond;
    if (seen.heartbeat != kBeginning && seconds > 0)
      remember(seen.rates, static_cast<double>(rows - seen.rowsAtHeartbeat) / seconds);
    seen.heartbeat = node.heartbeat;
    seen.rowsAtHeartbeat = rows;
  }
  sources_ = std::move(running);
}

std::map<std::uint64_t, Pace> SourcePaces::paces(const std::map<std::uint64_t, NodeStatistics>& figures,
                                                 double now) const {
  constexpr double kUsualPauses = 3;
  std::map<std::uint64_t, Pace> all;
  for (const auto& [id, seen] : sources_) {
    const auto node = figures.find(id);
    if (node == figures.end()) continue;
    Pace& pace = all[id] = {medianOf(seen.rates)};
    const double pause = now - seen.changedAt.value_or(now);
    const bool isWaiting = node->second.source.rows == seen.rows && node->second.heartbeat != kInfinity;
    if (isWaiting && pause > kUsualPauses * medianOf(seen.pauses).value_or(1)) pace.silentFor = pause;
  }
  return all;
}

}  // namespace nostos
