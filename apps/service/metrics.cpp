#include "apps/service/metrics.h"

#include <prometheus/text_serializer.h>

#include <array>
#include <cmath>

#include "apps/service/diagnosis.h"
#include "nostos/text.h"

namespace nostos {
namespace {

using prometheus::ClientMetric;
using prometheus::MetricFamily;
using prometheus::MetricType;
using Figure = std::optional<double>;
using Role = NodeStatistics::Role;

struct NodeMetric {
  const char* name;
  const char* help;
  /// Nothing where it does not apply.
  Figure (*read)(const NodeStatistics&);
};

double secondsOf(Duration duration) {
  return duration == kInfinity ? INFINITY : static_cast<double>(duration) / kSecond;
}

Figure onlyIf(bool applies, double value) { return applies ? Figure(value) : std::nullopt; }

using Of = const NodeStatistics&;
constexpr std::array<NodeMetric, 12> kNodeMetrics{{
    {"rows_in_total", "Rows that a node has taken; for a source, those that it accepted.",
     [](Of node) { return Figure(node.rowsIn + node.source.rows); }},
    {"rows_out_total", "Rows that a node has given; for a sink, those that it handed to its transport.",
     [](Of node) { return Figure(node.role == Role::Sink ? node.latency.count() : node.rowsOut); }},
    {"late_rows_total", "Rows dropped as out of order.",
     [](Of node) { return onlyIf(node.role != Role::Sink, node.late + node.source.late); }},
    {"malformed_rows_total", "Records that a source could not read.",
     [](Of node) { return onlyIf(node.role == Role::Source, node.source.malformed); }},
    {"undelivered_rows_total", "Rows that a sink gave up on, or passed over while its query was paused.",
     [](Of node) { return onlyIf(node.role == Role::Sink, node.undelivered); }},
    {"failed_values_total", "Values that became null through an overflow or a failed conversion.",
     [](Of node) { return onlyIf(node.role == Role::Operator, node.failedValues); }},
    {"busy_seconds_total", "Time spent working.", [](Of node) { return Figure(secondsOf(node.busy)); }},
    {"queued_messages", "Batches and heartbeats that wait at a node's inputs.",
     [](Of node) { return onlyIf(node.role != Role::Source, node.queuedMessages); }},
    {"state_bytes", "The size of a node's state.", [](Of node) { return Figure(node.stateBytes); }},
    {"heartbeat_timestamp_seconds", "The event time before which a node will give no more rows.",
     [](Of node) { return onlyIf(isInstant(node.heartbeat), secondsOf(node.heartbeat)); }},
    {"heartbeat_lag_seconds", "How far a node's heartbeat is behind the newest event time at its sources.",
     [](Of node) { return Figure(secondsOf(node.heartbeatLag)); }},
    {"sink_blocked_seconds", "How long a sink has been waiting in its present delivery.",
     [](Of node) { return onlyIf(node.role == Role::Sink, secondsOf(node.blockedFor)); }},
}};

ClientMetric labelledAs(const NodeStatistics& node) {
  return {.label = {{"node", std::to_string(node.id)}, {"kind", node.kind}, {"name", excerpt(node.name, 200)}}};
}

ClientMetric::Histogram histogramOf(const LatencyHistogram& latency) {
  ClientMetric::Histogram histogram{latency.count(), latency.mean() * static_cast<double>(latency.count()) / kSecond};
  // Powers of two of nanoseconds are edges of the engine's own buckets, so these counts are exact.
  for (Duration edge = Duration{1} << 12U; edge < kMinute; edge *= 4)
    histogram.bucket.push_back({latency.countUpTo(edge), secondsOf(edge)});
  return histogram;
}

MetricFamily queryStates(const Overview& now) {
  MetricFamily family{"nostos_query_state", "1 for the state that a query is in, and 0 for the others.",
                      MetricType::Gauge};
  for (const HostedQuery& query : now.queries) {
    const std::string current = stateOf(query, now);
    for (const char* state : {"running", "paused", "ended", "failed"}) {
      family.metric.push_back({.label = {{"query", excerpt(query.name(), 200)}, {"state", state}},
                               .gauge = {current == state ? 1.0 : 0.0}});
    }
  }
  return family;
}

}  // namespace

std::string metricsText(const Overview& now) {
  std::vector families{queryStates(now)};
  for (const auto& [name, help, read] : kNodeMetrics) {
    const MetricType type = std::string_view(name).ends_with("_total") ? MetricType::Counter : MetricType::Gauge;
    families.push_back({std::string("nostos_") + name, help, type});
    for (const auto& [id, node] : now.figures) {
      const Figure value = read(node);
      if (!value || node.kind == Tap::kKind) continue;
      ClientMetric& metric = families.back().metric.emplace_back(labelledAs(node));
      metric.counter.value = metric.gauge.value = *value;
    }
  }
  families.push_back({"nostos_latency_seconds",
                      "From the arrival of the last event that a row needed until a sink delivered the row.",
                      MetricType::Histogram});
  for (const auto& [id, node] : now.figures) {
    if (isListedSink(node)) families.back().metric.emplace_back(labelledAs(node)).histogram = histogramOf(node.latency);
  }
  return prometheus::TextSerializer().Serialize(families);
}

}  // namespace nostos
