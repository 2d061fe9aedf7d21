#include "apps/service/descriptions.h"

#include <nlohmann/json.hpp>

#include "apps/service/diagnosis.h"
#include "apps/service/latency_sampler.h"
#include "nostos/aggregate.h"
#include "nostos/function.h"
#include "nostos/text.h"

namespace nostos {
namespace {

using Role = NodeStatistics::Role;

Json textOrNull(const std::string& text) { return text.empty() ? Json() : Json(text); }

Json numberOrNull(std::optional<double> number) { return number ? Json(*number) : Json(); }

Json describeThresholds(const ShownStream::Alert& alert) {
  Json entry{{"readings", alert.readings}, {"keys", alert.keys}, {"thresholds", Json::array()}};
  for (const auto& [column, value, fires] : alert.thresholds)
    entry["thresholds"].push_back({{"column", column}, {"value", value}, {"fires", fires}});
  return entry;
}

Json describeColumns(const Schema& schema) {
  Json columns = Json::array();
  const std::vector<std::string> names = columnHeaders(schema);
  for (std::size_t i = 0; i < names.size(); ++i) {
    columns.push_back({{"name", names[i]}, {"type", typeName(schema[i].type)}});
    if (schema[i].unit != 0 && schema[i].type != Type::Timestamp)
      columns.back()["unit_seconds"] = secondsOf(schema[i].unit);
  }
  return columns;
}

Json describeFigures(const NodeStatistics& node) {
  Json entry{{"id", node.id},
             {"name", node.name},
             {"kind", node.kind},
             {"rows_in", node.rowsIn},
             {"rows_out", node.rowsOut},
             {"late", node.late + node.source.late},
             {"busy_seconds", secondsOf(node.busy)},
             {"state_bytes", node.stateBytes},
             {"queued_messages", node.queuedMessages},
             {"heartbeat", isInstant(node.heartbeat) ? Json(isoTimeText(node.heartbeat)) : Json()},
             {"heartbeat_lag_seconds", node.heartbeatLag == kInfinity ? Json() : Json(secondsOf(node.heartbeatLag))},
             {"ended", node.heartbeat == kInfinity}};
  if (node.role == Role::Source) entry.update({{"rows", node.source.rows}, {"malformed", node.source.malformed}});
  if (node.role != Role::Sink) return entry;
  entry.update({{"rows", node.rowsIn - std::min(node.rowsIn, node.undelivered)},
                {"undelivered", node.undelivered},
                {"problem", textOrNull(node.problem)},
                {"blocked_seconds", secondsOf(node.blockedFor)},
                {"latency_seconds",
                 {{"p50", secondsOf(node.latency.quantile(0.5))},
                  {"p99", secondsOf(node.latency.quantile(0.99))},
                  {"max", secondsOf(node.latency.max())}}}});
  return entry;
}

/// Every running node but the taps, with the queries that need it.
std::map<NodeId, Json> describeNodes(const Overview& now) {
  std::map<NodeId, Json> nodes;
  for (const HostedQuery& query : now.queries) {
    for (const auto& [id, node] : query.status.nodes) {
      if (!now.figures.contains(id) || node->kind == Tap::kKind) continue;
      Json& entry = nodes[id];
      if (entry.is_null()) {
        entry = describeFigures(now.figures.at(id));
        entry["role"] = node->source ? "source" : node->sink ? "sink" : "operator";
        entry["detail"] = node->detail;
        if (node->source) entry["silent_seconds"] = numberOrNull(now.paceOf(id).silentFor);
        entry["queries"] = Json::array();
      }
      if (entry["queries"].empty() || entry["queries"].back() != query.name()) entry["queries"].push_back(query.name());
    }
  }
  return nodes;
}

Json nodesInRole(const Overview& now, Role role) {
  Json list = Json::array();
  for (auto& [id, node] : describeNodes(now)) {
    if (now.figures.at(id).role == role) list.push_back(std::move(node));
  }
  return list;
}

}  // namespace

Json describeStream(const ShownStream& stream) {
  Json entry{{"name", stream.name},
             {"result", stream.isResult},
             {"columns", describeColumns(stream.info.schema)},
             {"unit_seconds", secondsOf(stream.info.unit)}};
  // The readings of an alert, or the points of a regression, may tap a source that has another name.
  if (stream.tapped.node && stream.tapped.name == stream.name && isLiveSource(*stream.tapped.node))
    entry["live"] = true;
  if (stream.isReshaped) entry["reshaped"] = true;
  if (stream.alert) entry["alert"] = describeThresholds(*stream.alert);
  if (const std::optional<ShownStream::Fit>& fit = stream.fit)
    entry["regression"] = {{"points", fit->points}, {"x", fit->x}, {"y", fit->y}, {"groups", fit->groups}};
  return entry;
}

Json describeStreams(const std::vector<RecentRowsPtr>& streams, const HostedQueries& queries) {
  std::map<RecentRowsPtr, const HostedQuery*> owners;
  for (const HostedQuery& query : queries) {
    for (const RecentRowsPtr& rows : query.streams) owners[rows] = &query;
  }
  Json list = Json::array();
  for (const RecentRowsPtr& rows : streams) {
    const RecentRows::Excerpt position = rows->since(0, 0);
    const HostedQuery* owner = owners[rows];
    Json& entry = list.emplace_back(describeStream(rows->stream()));
    entry.update({{"id", rows->id()},
                  {"rows", position.next},
                  {"ended", position.finished},
                  {"resumed", owner != nullptr && owner->status.resumed}});
    entry["splits"] = rows->splits();
    if (owner != nullptr && owner->alerts.contains(rows->stream().name))
      entry["alert"] = describeThresholds(owner->alerts.at(rows->stream().name));
  }
  return list;
}

Json describeQuery(const HostedQuery& query, const Overview& now) {
  const std::optional<Silence> silence = silenceOf(query, now);
  Json entry{{"name", query.name()},
             {"state", stateOf(query, now)},
             {"error", textOrNull(now.failureOf(query))},
             {"silent_seconds", silence ? Json(silence->seconds) : Json()},
             {"silent_source", silence ? Json(silence->source) : Json()},
             {"notes", notesOn(query, now)},
             {"warnings", query.warnings},
             {"reads", query.status.reads},
             {"added", query.submission.has_value()},
             {"streams", Json::array()},
             {"sinks", Json::array()}};
  for (const RecentRowsPtr& rows : query.streams) entry["streams"].push_back(rows->stream().name);
  for (const NodeStatistics* node : now.figuresOf(query)) {
    if (isListedSink(*node)) entry["sinks"].push_back(describeFigures(*node));
  }
  return entry;
}

Json describeSources(const Overview& now) { return nodesInRole(now, Role::Source); }

Json describeSinks(const Overview& now) {
  Json sinks = nodesInRole(now, Role::Sink);
  std::map<NodeId, Json> predictions;
  for (const HostedQuery& query : now.queries) {
    for (const SinkEstimate& each : estimatesOf(query, now)) {
      predictions[each.path.back()] = {{"reactivity_seconds", each.seconds},
                                       {"latency_seconds", each.processing},
                                       {"warning", textOrNull(each.warning)}};
    }
  }
  for (Json& sink : sinks) sink["predicted"] = predictions[sink["id"].get<NodeId>()];
  return sinks;
}

Json describeGraph(const Overview& now) {
  std::map<NodeId, Json> nodes = describeNodes(now);
  for (auto& [id, node] : nodes) {
    const NodeStatistics& figures = now.figures.at(id);
    node.update({{"inputs", Json::array()}, {"streams", Json::array()}, {"waiting_for", nullptr}});
    for (std::size_t port = 0; port < figures.inputs.size(); ++port)
      node["inputs"].push_back({{"node", figures.inputs[port]}, {"rows", figures.rowsByInput[port]}});
  }
  for (const auto& [id, figures] : now.figures) {
    if (figures.kind == Tap::kKind && nodes.contains(figures.inputs[0]))
      nodes[figures.inputs[0]]["streams"].push_back(figures.name);
  }
  for (const auto& [id, source] : heldBackNodes(now)) {
    if (nodes.contains(id)) nodes[id]["waiting_for"] = source;
  }
  Json graph{{"clock_seconds", steadySeconds()}, {"nodes", Json::array()}, {"estimates", Json::array()}};
  for (auto& entry : nodes) graph["nodes"].push_back(std::move(entry.second));
  for (const HostedQuery& query : now.queries) {
    const bool stalled = isStalled(query, now);
    for (const SinkEstimate& each : estimatesOf(query, now)) {
      const LatencyHistogram& measured = now.figures.at(each.path.back()).latency;
      graph["estimates"].push_back(
          {{"query", query.name()},
           {"sink", each.path.back()},
           {"seconds", each.seconds},
           {"path", each.path},
           {"stalled", stalled},
           {"processing_seconds", each.processing},
           {"measured_seconds", measured.count() == 0 ? Json() : Json(secondsOf(measured.quantile(0.5)))},
           {"warning", textOrNull(each.warning)}});
    }
  }
  return graph;
}

Json describeCatalogue(const Catalogue& catalogue) {
  Json all{{"operators", Json::array()}, {"functions", Json::array()}, {"aggregates", Json::array()}};
  for (const auto& [key, spec] : catalogue.operators()) {
    Json parameters = Json::array();
    for (const ParameterSpec& each : spec->parameters)
      parameters.push_back(
          {{"name", each.name}, {"kind", each.kind}, {"help", each.help}, {"required", each.required}});
    all["operators"].push_back(
        {{"name", spec->name}, {"help", spec->help}, {"example", spec->example}, {"parameters", parameters}});
  }
  for (const auto& [key, spec] : catalogue.functions())
    all["functions"].push_back({{"name", spec->name}, {"signature", spec->signature}, {"help", spec->help}});
  for (const auto& [key, spec] : catalogue.aggregates())
    all["aggregates"].push_back({{"name", spec->name}, {"help", spec->help}});
  return all;
}

}  // namespace nostos
