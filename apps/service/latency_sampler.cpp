#include "apps/service/latency_sampler.h"

#include <absl/time/clock.h>

namespace nostos {

bool isListedSink(const NodeStatistics& node) {
  return node.role == NodeStatistics::Role::Sink && node.kind != Tap::kKind;
}

ShownStream LatencySampler::stream() {
  const Schema schema{{"sink", Type::String}, {"rows", Type::Long}, {"p50_ms", Type::Double}, {"p99_ms", Type::Double}};
  return {.name = "nostos.latency", .info = {schema}};
}

Batch LatencySampler::sample(const std::vector<NodeStatistics>& figures) {
  const Time now = absl::GetCurrentTimeNanos();
  BatchBuilder rows(stream().info.schema);
  std::map<std::uint64_t, LatencyHistogram> latest;
  for (const NodeStatistics& node : figures) {
    if (!isListedSink(node)) continue;
    latest[node.id] = node.latency;
    const LatencyHistogram recent = node.latency.since(earlier_[node.id]);
    if (recent.count() == 0) continue;
    rows.column(0).appendText(node.name);
    rows.column(1).appendInteger(static_cast<std::int64_t>(recent.count()));
    rows.column(2).appendReal(static_cast<double>(recent.quantile(0.5)) / kMillisecond);
    rows.column(3).appendReal(static_cast<double>(recent.quantile(0.99)) / kMillisecond);
    rows.appendInterval(now, kInfinity);
  }
  earlier_ = std::move(latest);
  return rows.take();
}

}  // namespace nostos
