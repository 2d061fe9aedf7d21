#include "apps/service/diagnosis.h"

#include <fmt/format.h>

#include <algorithm>

#include "apps/common/run_report.h"
#include "nostos/estimate.h"
#include "nostos/text.h"

namespace nostos {
namespace {

using Role = NodeStatistics::Role;

std::string counted(std::uint64_t count, std::string_view noun) {
  return fmt::format("{} {}{}", countText(count), noun, count == 1 ? "" : "s");
}

std::string durationText(double seconds) {
  const auto whole = static_cast<std::int64_t>(seconds);
  if (whole < 120) return fmt::format("{} s", whole);
  return whole < 7200 ? fmt::format("{} min", whole / 60) : fmt::format("{} h {} min", whole / 3600, whole / 60 % 60);
}

/// A source's newest time in seconds. One that has ended counts as far behind, since nothing waits for it.
double timeOf(const NodeStatistics& source) {
  return isInstant(source.heartbeat) ? secondsOf(source.heartbeat) + secondsOf(source.heartbeatLag)
                                     : secondsOf(kBeginning);
}

/// Healthy feeds take turns in being a few rows behind.
bool holdsBack(double secondsBehind, const Pace& pace) {
  constexpr double kUsualSkew = 10;
  constexpr double kUsualRows = 3;
  return secondsBehind > (pace.silentFor ? 0 : kUsualSkew + (pace.rate ? kUsualRows / *pace.rate : 0));
}

void noteWindows(const HostedQuery& query, const Overview& now, std::vector<std::string>& notes) {
  for (const auto& [id, node] : query.status.nodes) {
    if (node->inputs.size() != 1 || !now.figures.contains(id)) continue;
    const auto input = now.figures.find(now.figures.at(id).inputs[0]);
    const Time reached = input == now.figures.end() ? kBeginning : input->second.heartbeat;
    const std::optional<Time> end = windowClosesAt(*node, reached);
    if (!end || !isInstant(*end)) continue;
    const std::string note = fmt::format("The window of '{}' closes at {}, and its input has reached {}.", node->label,
                                         isoTimeText(*end), isoTimeText(reached));
    if (std::ranges::count(notes, note) == 0) notes.push_back(note);
  }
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

/// Rows that come in a burst wait for each other, which is no news below a few milliseconds.
std::string partingOf(const NodeStatistics& sink, double predicted) {
  constexpr std::uint64_t kEnoughRows = 20;
  constexpr double kSlack = 0.01;
  const double measured = secondsOf(sink.latency.quantile(0.5));
  if (sink.latency.count() < kEnoughRows || measured <= 2 * predicted + kSlack) return {};
  return fmt::format(
      "Rows take {:.3g} ms to leave the sink '{}', and {:.3g} ms were predicted: it or an operator before it "
      "is holding them up, or the machine is busy.",
      measured * 1e3, sink.name, predicted * 1e3);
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
    double newest = timeOf(now.figures.at(*own.begin()));
    for (const NodeId source : own) newest = std::max(newest, timeOf(now.figures.at(source)));
    for (const NodeId source : own) {
      const NodeStatistics& awaited = now.figures.at(source);
      if (awaited.name == node.waitingFor && holdsBack(newest - timeOf(awaited), now.paceOf(source))) held[id] = source;
    }
  }
  return held;
}

std::vector<SinkEstimate> estimatesOf(const HostedQuery& query, const Overview& now) try {
  EstimateSettings settings;
  std::set<NodeId> sinks;
  bool isLive = false;
  for (const auto& [id, node] : query.status.nodes) {
    if (node->kind == Tap::kKind || !now.figures.contains(id)) continue;
    if (node->sink) sinks.insert(id);
    isLive = isLive || isLiveSource(*node);
    settings.profile.push_back(now.figures.at(id));
    if (const std::optional<double> rate = now.paceOf(id).rate) settings.rates[now.figures.at(id).name] = *rate;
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
    if (!path.empty())
      estimates.push_back({output.reactivityLatency.value, path, output.processing,
                           isLive ? partingOf(now.figures.at(path.back()), output.processing) : ""});
  }
  return estimates;
} catch (const UsageError&) {
  return {};
}

std::optional<Silence> silenceOf(const HostedQuery& query, const Overview& now) {
  std::optional<Silence> longest;
  for (const NodeStatistics* node : now.figuresOf(query)) {
    const std::optional<double> seconds = now.paceOf(node->id).silentFor;
    if (seconds && (!longest || *seconds > longest->seconds)) longest = Silence{node->name, *seconds};
  }
  return longest;
}

bool isStalled(const HostedQuery& query, const Overview& now) {
  const std::map<NodeId, NodeId> held = heldBackNodes(now);
  return silenceOf(query, now) || now.stalledSinkOf(query) != nullptr ||
         std::ranges::any_of(query.status.nodes, [&](const RunningNode& node) { return held.contains(node.id); });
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
    } else if (const std::optional<double> silence = now.paceOf(node->id).silentFor) {
      notes.push_back(fmt::format("{} has been silent for {}.", title, durationText(*silence)));
    } else if (held.contains(node->id)) {
      const Duration lag = node->heartbeatLag;
      notes.push_back(fmt::format("{} is waiting for the source '{}'{}.", title, node->waitingFor,
                                  lag == kInfinity ? "" : fmt::format(", {:.6g} s behind", lag / double{kSecond})));
    } else if (node->role == Role::Operator && node->rowsIn > 0 && node->rowsOut == 0) {
      notes.push_back(fmt::format("{} has taken {} and given none.", title, counted(node->rowsIn, "row")));
    }
    noteDrops(*node, title, notes);
  }
  noteWindows(query, now, notes);
  return notes;
}

}  // namespace nostos
