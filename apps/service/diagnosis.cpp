#include "apps/service/diagnosis.h"

#include <fmt/format.h>

#include <algorithm>

#include "apps/common/run_report.h"
#include "nostos/estimate.h"

namespace nostos {
namespace {

using Role = NodeStatistics::Role;

std::string counted(std::uint64_t count, std::string_view noun) {
  return fmt::format("{} {}{}", countText(count), noun, count == 1 ? "" : "s");
}

void noteStalls(const HostedQuery& query, const Overview& now, std::vector<std::string>& notes) {
  const std::vector<const NodeStatistics*> own = now.figuresOf(query);
  const auto isOwn = [&](const NodeStatistics* node) { return std::ranges::count(own, node) > 0; };
  for (const HostedQuery& other : now.queries) {
    const NodeStatistics* sink = now.stalledSinkOf(other);
    if (sink == nullptr || std::ranges::none_of(now.figuresOf(other), isOwn)) continue;
    notes.push_back(fmt::format("The sink '{}' of the query '{}' has taken nothing for {} s, which pauses its sources.",
                                sink->name, other.name(), sink->blockedFor / kSecond));
  }
}

void noteDrops(const NodeStatistics& node, const std::string& title, std::vector<std::string>& notes) {
  const auto note = [&](std::uint64_t count, std::string_view verb, std::string_view noun, std::string_view rest = "") {
    if (count > 0) notes.push_back(fmt::format("{} has {} {}{}.", title, verb, counted(count, noun), rest));
  };
  note(node.late + node.source.late, "dropped", "late row");
  note(node.source.malformed, "dropped", "malformed record");
  note(node.failedValues, "turned", "value", " into null");
  note(node.undelivered, "not delivered", "row", node.problem.empty() ? "" : ": " + node.problem);
}

}  // namespace

std::string stateOf(const HostedQuery& query, const Overview& now) {
  if (!now.failureOf(query).empty()) return "failed";
  const auto hasEnded = [](const NodeStatistics* node) { return node->heartbeat == kInfinity; };
  if (!query.status.nodes.empty() && std::ranges::all_of(now.figuresOf(query), hasEnded)) return "ended";
  return query.status.paused ? "paused" : "running";
}

std::map<NodeId, NodeId> heldBackNodes(const Overview& now) {
  std::map<NodeId, std::set<NodeId>> sources;
  std::map<NodeId, NodeId> held;
  for (const auto& [id, node] : now.figures) {
    std::set<NodeId>& own = sources[id];
    if (node.role == Role::Source) own.insert(id);
    for (const NodeId input : node.inputs) own.insert(sources[input].begin(), sources[input].end());
    if (own.size() < 2 || node.heartbeatLag == 0) continue;
    for (const NodeId source : own) {
      if (now.figures.at(source).name == node.waitingFor) held[id] = source;
    }
  }
  return held;
}

std::vector<SinkEstimate> estimatesOf(const HostedQuery& query, const Overview& now,
                                      const std::map<NodeId, double>& rates) try {
  EstimateSettings settings;
  std::set<NodeId> sinks;
  for (const auto& [id, node] : query.status.nodes) {
    if (node->kind == Tap::kKind || !now.figures.contains(id)) continue;
    if (node->sink) sinks.insert(id);
    settings.profile.push_back(now.figures.at(id));
    if (rates.contains(id)) settings.rates[now.figures.at(id).name] = rates.at(id);
  }
  const Estimate plan = query.status.estimate(settings);
  std::map<std::string, NodeId> ids;
  for (const UnitEstimate& each : plan.units) ids[each.unit.name] = each.node;
  std::vector<SinkEstimate> estimates;
  for (const OutputEstimate& output : plan.outputs) {
    if (!sinks.contains(ids.at(output.name))) continue;
    std::vector<NodeId> path;
    for (const std::string& unit : output.reactivityLatency.path) {
      if (ids.at(unit) != 0) path.push_back(ids.at(unit));
    }
    path.erase(std::unique(path.begin(), path.end()), path.end());
    if (!path.empty()) estimates.push_back({output.reactivityLatency.value, std::move(path)});
  }
  return estimates;
} catch (const UsageError&) {
  return {};
}

std::vector<std::string> notesOn(const HostedQuery& query, const Overview& now) {
  std::vector<std::string> notes;
  noteStalls(query, now, notes);
  const std::map<NodeId, NodeId> held = heldBackNodes(now);
  for (const NodeStatistics* node : now.figuresOf(query)) {
    if (node->kind == Tap::kKind) continue;
    const bool isSource = node->role == Role::Source;
    const std::string title = fmt::format("{} '{}'", isSource ? "The source" : node->kind, node->name);
    if (isSource && node->source.rows == 0) {
      notes.push_back(title + " has given no rows.");
    } else if (isSource && node->heartbeat == kInfinity) {
      notes.push_back(title + " has ended.");
    } else if (held.contains(node->id)) {
      const Duration lag = node->heartbeatLag;
      notes.push_back(fmt::format("{} is waiting for the source '{}'{}.", title, node->waitingFor,
                                  lag == kInfinity ? "" : fmt::format(", {:.6g} s behind", lag / double{kSecond})));
    } else if (node->role == Role::Operator && node->rowsIn > 0 && node->rowsOut == 0) {
      notes.push_back(fmt::format("{} has taken {} and given none.", title, counted(node->rowsIn, "row")));
    }
    noteDrops(*node, title, notes);
  }
  return notes;
}

}  // namespace nostos
