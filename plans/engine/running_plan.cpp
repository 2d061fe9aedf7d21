#include "plans/engine/running_plan.h"

#include <fmt/format.h>

#include <algorithm>

#include "connectors/endpoints.h"

namespace nostos {
namespace {

bool covers(const ColumnUse& running, const ColumnUse& wanted) {
  for (std::size_t port = 0; port < wanted.outputs.size(); ++port) {
    if (!std::ranges::equal(running.outputs[port], wanted.outputs[port], std::greater_equal<bool>())) return false;
  }
  return true;
}

void checkTakesNoFile(const PlanNode& sink, const std::vector<RunningNode>& earlier) {
  for (const RunningNode& each : earlier) {
    for (const FileUse& was : each.node->files) {
      const auto isIt = [&](const FileUse& is) { return is.kind == was.kind && is.path == was.path; };
      if (was.kind != FileUse::Kind::Written || std::ranges::none_of(sink.files, isIt)) continue;
      throw PlanError(sink.place, fmt::format("{} goes on only with the same columns and settings; name another file, "
                                              "or remove the query and add it again",
                                              was.path));
    }
  }
}

/// Where a query reads and writes, so that an edit can go on there.
class EarlierEnds {
 public:
  EarlierEnds(const RunningPlan& running, const std::vector<RunningNode>& earlier) : running_(running) {
    for (const RunningNode& each : earlier) {
      if (!each.node->makeOperator) free_.insert(each.id);
    }
  }

  /// Each is given once.
  std::optional<NodeId> take(const std::string NodeIdentity::* by, const PlannedNode& wanted) {
    const auto found = std::ranges::find_if(
        free_, [&](NodeId id) { return running_.nodes.at(id).identity.*by == wanted.identity.*by; });
    if (found == free_.end()) return std::nullopt;
    return free_.extract(found).value();
  }

 private:
  const RunningPlan& running_;
  std::set<NodeId> free_;
};

}  // namespace

bool hasFinished(const std::vector<RunningNode>& query, const std::set<NodeId>& endedSources) {
  return std::ranges::all_of(
      query, [&](const RunningNode& each) { return !each.node->source || endedSources.contains(each.id); });
}

void RunningPlan::join(PlannedNodes& plan, bool sharesOperators) const {
  std::multimap<std::string_view, NodeId> joinable;
  for (const auto& [id, entry] : nodes) {
    if (entry.joinable) joinable.emplace(entry.fingerprint, id);
  }
  for (PlannedNode& each : plan.nodes) {
    const std::shared_ptr<SourceDefinition>& source = each.node->source;
    if (!source && !sharesOperators) continue;
    const auto [first, last] = joinable.equal_range(each.fingerprint);
    for (auto candidate = first; candidate != last && !each.running; ++candidate) {
      const Entry& entry = nodes.at(candidate->second);
      // A file that is declared anew is read from its beginning.
      const bool readsTheSame = source ? source->isLive() || source == entry.node->source || source == entry.redeclared
                                       : plan.nodes[each.inputs[0]].running == entry.inputs[0];
      if (!readsTheSame || entry.checked != each.checked || !covers(entry.use, each.use)) continue;
      each.running = candidate->second;
      each.continues = true;
    }
  }
}

void RunningPlan::keep(PlannedNodes& plan, const std::vector<RunningNode>& earlier,
                       const std::set<NodeId>& endedSources) {
  // A query that has finished has nothing to go on with, so it reads its files again.
  const bool isFinished = hasFinished(earlier, endedSources);

  EarlierEnds ends(*this, earlier);
  for (PlannedNode& each : plan.nodes) {
    if (!each.node->source) continue;
    const std::optional<NodeId> same = ends.take(&NodeIdentity::spelling, each);
    if (same && !each.running && !isFinished && covers(nodes.at(*same).use, each.use)) {
      each.running = same;
      nodes.at(*same).redeclared = each.node->source;
    }
    if (same && !each.running && !endedSources.contains(*same)) {
      throw PlanError(each.node->place,
                      fmt::format("the edit needs a column that the source '{}' is not decoding; restart with the "
                                  "edit, and set validate='all' on a live source so that later edits may use any",
                                  each.node->source->name()));
    }
    each.continues = each.running.has_value();
  }
  for (const PlannedNode& each : plan.nodes) {
    const std::optional<NodeId> edited =
        each.node->source && !each.running ? ends.take(&NodeIdentity::key, each) : std::nullopt;
    if (!edited || endedSources.contains(*edited)) continue;
    throw PlanError(each.node->place,
                    fmt::format("the source '{}' is being read with other settings; to change them, restart with the "
                                "edit, or remove the query and add it again",
                                each.node->source->name()));
  }

  std::multimap<std::string_view, NodeId> operators;
  for (const RunningNode& each : earlier) {
    if (!isFinished && each.node->makeOperator) operators.emplace(nodes.at(each.id).identity.key, each.id);
  }
  const std::vector<bool> exhausted = plan.exhausted([&](std::size_t source) {
    return plan.nodes[source].running && endedSources.contains(*plan.nodes[source].running);
  });
  for (std::size_t index = 0; index < plan.nodes.size(); ++index) {
    PlannedNode& each = plan.nodes[index];
    if (each.node->sink) {
      // A callback belongs to its query, and a file that was finished is written anew unless no row would come.
      const bool goesOn = !each.node->endpoint.empty() && (!isFinished || exhausted[index]);
      if (goesOn) each.predecessor = ends.take(&NodeIdentity::spelling, each);
      if (goesOn && !each.predecessor) checkTakesNoFile(*each.node, earlier);
      // Standard output has no endpoint, and goes on unless its rows are to look different.
      if (each.node->endpoint.empty() && !each.node->form.empty()) {
        const std::optional<NodeId> same = ends.take(&NodeIdentity::spelling, each);
        if (same && nodes.at(*same).node->form == each.node->form) each.predecessor = same;
      }
    } else if (each.node->makeOperator) {
      const bool inputsContinue = plan.inputsContinue(each);
      const auto [first, last] = operators.equal_range(each.identity.key);
      for (auto same = first; same != last && inputsContinue && !each.running; ++same) {
        if (covers(nodes.at(same->second).use, each.use)) each.running = same->second;
      }
      each.continues = inputsContinue && (each.running || each.node->stateless || onlyRenames(*each.node));
    }
  }
}

void RunningPlan::release(const std::string& query) {
  for (const RunningNode& each : std::exchange(queries.at(query).nodes, {})) nodes.at(each.id).queries.erase(query);
}

std::map<NodeId, RunningPlan::Entry> RunningPlan::dropUnused() {
  std::map<NodeId, Entry> unused;
  for (auto entry = nodes.begin(); entry != nodes.end();) {
    const auto current = entry++;
    if (current->second.queries.empty()) unused.insert(nodes.extract(current));
  }
  return unused;
}

ClockHeartbeat RunningPlan::clockOf(const std::string& sourceFingerprint) const {
  const auto found = clocks.find(sourceFingerprint);
  return found == clocks.end() ? ClockHeartbeat() : found->second.clock;
}

std::set<std::uint64_t> RunningPlan::generationsOf(const Entry& node) const {
  std::set<std::uint64_t> generations;
  for (const std::string& query : node.queries) generations.insert(queries.at(query).generation);
  return generations;
}

}  // namespace nostos
