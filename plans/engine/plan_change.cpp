#include "plans/engine/plan_change.h"

#include <fmt/format.h>

#include <algorithm>

#include "connectors/endpoints.h"
#include "plans/engine/resume_review.h"
#include "plans/engine/source_demands.h"
#include "plans/physical/checked_columns.h"

namespace nostos {
namespace {

void checkClockFits(const PlanNode& heartbeat, const std::string& source, const RunningPlan& running) {
  for (const auto& [id, entry] : running.nodes) {
    if (entry.fingerprint != source || !entry.node->source->isLive() || entry.clock == *heartbeat.clock) continue;
    throw PlanError(heartbeat.place,
                    "HEARTBEAT changes a source for all its readers, so it belongs in the query that declares the "
                    "source, before that runs");
  }
}

}  // namespace

PlannedNodes PlanChange::plan(const std::vector<QueryPlan>& queries, std::uint64_t generation,
                              const Recovery* recovery) {
  PlanningSettings planning = planning_;
  Roots roots;
  std::vector<std::size_t> queryOfRoot;
  for (const QueryPlan& query : queries) {
    roots.insert(roots.end(), query.roots.begin(), query.roots.end());
    queryOfRoot.resize(roots.size(), &query - queries.data());
    planning.optimizer.rewrite = planning.optimizer.rewrite && query.optimizer.rewrite;
    planning.optimizer.share = planning.optimizer.share && query.optimizer.share;
    next_.queries.try_emplace(query.name, generation);
    for (const PlanNodePtr& node : query.clocks) {
      const std::string source = fingerprintOf(*node->inputs[0].node, "");
      checkClockFits(*node, source, next_);
      next_.clocks[source] = {*node->clock, query.name};
    }
  }
  next_.nextGeneration = std::max(next_.nextGeneration, generation + 1);
  PlannedNodes planned(roots, planning, recovery != nullptr ? &recovery->checkpoint() : nullptr, queryOfRoot);
  for (PlannedNode& each : planned.nodes) {
    if (each.node->source)
      each.identity.folder = digest(fmt::format("{} {} {}", each.identity.key, each.identity.title, generation));
  }
  next_.join(planned, planning.optimizer.share);
  return planned;
}

void PlanChange::add(const std::vector<QueryPlan>& queries, std::uint64_t generation, Recovery* recovery) {
  PlannedNodes planned = plan(queries, generation, recovery);
  if (recovery == nullptr) {
    planned.readTablesAgain();
    place(planned, queries, nullptr);
    return;
  }
  recovery->claim(planned, generation);
  planned.readTablesAgain();
  std::vector<std::optional<NodeId>> ids = place(planned, queries, recovery);
  change_.review = [this, recovery, planned = std::move(planned), ids = std::move(ids)](const std::set<NodeId>& ended) {
    reviewResume(planned, ids, next_, ended, *recovery);
    for (std::size_t index = 0; index < ids.size(); ++index) {
      if (ids[index] && !planned.nodes[index].running) recovery->note(planned.nodes[index]);
    }
  };
}

std::vector<std::string> PlanChange::replace(const QueryPlan& query, const std::set<NodeId>& endedSources) {
  RunningPlan::QueryEntry earlier;
  if (next_.queries.contains(query.name)) earlier = next_.queries.at(query.name);
  remove(query.name);
  // What starts afresh has seen other rows than the queries that began with this one.
  const std::uint64_t generation = next_.nextGeneration;
  PlannedNodes planned = plan({query}, generation);
  Recovery* recovery = nullptr;
  if (earlier.retired.empty()) {
    next_.keep(planned, earlier.nodes, endedSources);
  } else {
    recovery = ofFailedQueries_.emplace_back(std::make_unique<Recovery>(Checkpoint{std::move(earlier.retired)})).get();
    recovery->claim(planned, earlier.generation);
  }
  planned.readTablesAgain();
  const std::vector<std::optional<NodeId>> ids = place(planned, {query}, recovery);
  std::vector<std::string> fresh;
  for (std::size_t index = 0; index < ids.size(); ++index) {
    const PlannedNode& each = planned.nodes[index];
    if (ids[index] && !each.running && each.node->makeOperator && !each.identity.title.empty())
      fresh.push_back(each.identity.title);
  }
  return fresh;
}

void PlanChange::remove(const std::string& query) {
  if (!next_.queries.contains(query)) return;
  next_.release(query);
  next_.queries.erase(query);
  std::erase_if(next_.clocks, [&](const auto& entry) { return entry.second.query == query; });
}

void PlanChange::retire(const std::string& query) {
  RunningPlan::QueryEntry& failed = next_.queries.at(query);
  std::vector<SavedNode> checkpointed;
  std::map<NodeId, std::string> sinks;
  bool canBeReadAgain = true;
  bool goesBack = false;
  for (const auto& [id, entry] : next_.nodes) {
    if (!entry.queries.contains(query)) continue;
    const bool isLive = entry.node->source && entry.node->source->isLive();
    const bool isShared = entry.queries.size() > 1;
    if (isLive || (entry.node->source && isShared)) canBeReadAgain = false;
    if (entry.node->sink && entry.inputs.size() == 1) sinks[id] = query;
    if (!entry.lastState || isShared || !(isLive || entry.node->sink)) continue;
    checkpointed.emplace_back(*entry.lastState).generations = {failed.generation};
    goesBack = goesBack || isLive;
  }
  // A source of its own goes back to the checkpoint, and then so must its sinks. Otherwise they keep every row.
  if (goesBack) {
    failed.retired = std::move(checkpointed);
  } else if (!canBeReadAgain) {
    retiring_.merge(sinks);
  }
  next_.release(query);
}

NodeId PlanChange::start(PlannedNode& planned, std::vector<NodeId> inputs, const Recovery* from) {
  const PlanNode& node = *planned.node;
  const NodeId id = next_.nextId++;
  const ClockHeartbeat clock = node.source ? next_.clockOf(planned.fingerprint) : ClockHeartbeat();
  NodeSpec& spec = change_.added.emplace_back(open_(planned, clock));
  spec.description.id = id;
  for (std::size_t port = 0; port < inputs.size(); ++port) {
    NodeInput input{inputs[port], node.inputs[port].port, node.inputs[port].info.ends.open, {}, !isOnlooker(node)};
    for (std::size_t column = 0; column < planned.checked[port].size(); ++column) {
      if (planned.checked[port][column]) input.checked.push_back(column);
    }
    spec.description.inputs.push_back(std::move(input));
  }

  const bool joinable =
      node.source ? !node.source->isReadAnewByEachQuery()
                  : node.stateless && node.makeOperator && inputs.size() == 1 && next_.nodes.at(inputs[0]).joinable;
  RunningPlan::Entry entry{planned.node,    std::move(inputs), planned.use, planned.fingerprint, planned.identity,
                           planned.checked, joinable,          clock,       spec.source.get(),   spec.sink.get()};
  if (planned.predecessor) {
    entry.sink = next_.nodes.at(*planned.predecessor).sink;
    entry.lastState = next_.nodes.at(*planned.predecessor).lastState;
  }
  if (const SavedNode* saved = planned.saved) {
    spec.restore = [from, saved](const StateWalk& walk) { from->checkpoint().restore(*saved, walk); };
    if (!node.makeOperator) entry.lastState = std::make_shared<const SavedNode>(from->checkpoint().detached(*saved));
  }
  next_.nodes.emplace(id, std::move(entry));
  return id;
}

std::vector<std::optional<NodeId>> PlanChange::place(PlannedNodes& plan, const std::vector<QueryPlan>& queries,
                                                     const Recovery* from) {
  const bool secondary = std::ranges::all_of(queries, &QueryPlan::secondary);
  const std::vector<bool> needed = plan.neededBy(plan.roots);
  std::vector<std::optional<NodeId>> ids;
  for (PlannedNode& each : plan.nodes) {
    std::optional<NodeId> id = each.running;
    if (!id && needed[ids.size()]) {
      std::vector<NodeId> inputs;
      inputs.reserve(each.inputs.size());
      for (const std::size_t input : each.inputs) inputs.push_back(*ids[input]);
      id = start(each, std::move(inputs), from);
      change_.added.back().description.secondary = secondary;
    }
    ids.push_back(id);
  }
  auto root = plan.roots.begin();
  for (const QueryPlan& query : queries) {
    const std::vector<std::size_t> own(root, root + std::ssize(query.roots));
    root += std::ssize(own);
    assign(query, plan, own, ids);
  }
  return ids;
}

void PlanChange::assign(const QueryPlan& query, const PlannedNodes& plan, const std::vector<std::size_t>& roots,
                        const std::vector<std::optional<NodeId>>& ids) {
  std::multimap<NodeId, PlanNodePtr> asPlanned;
  std::vector<bool> isUpstream(plan.nodes.size());
  std::set<NodeId> unvisited;
  for (const std::size_t root : roots) {
    isUpstream[root] = true;
    unvisited.insert(*ids[root]);
  }
  for (std::size_t index = plan.nodes.size(); index-- > 0;) {
    if (!isUpstream[index]) continue;
    for (const std::size_t input : plan.nodes[index].inputs) isUpstream[input] = true;
    if (ids[index]) asPlanned.emplace(*ids[index], plan.nodes[index].node);
  }
  for (NodeSpec& spec : change_.added) {
    if (query.paused && unvisited.contains(spec.description.id)) spec.paused = true;
  }

  // A node that was kept still reads its own inputs, which may rename otherwise than the new plan does.
  std::vector<RunningNode> own;
  while (!unvisited.empty()) {
    const NodeId id = unvisited.extract(std::prev(unvisited.end())).value();
    RunningPlan::Entry& entry = next_.nodes.at(id);
    entry.queries.insert(query.name);
    unvisited.insert(entry.inputs.begin(), entry.inputs.end());
    own.push_back({id, asPlanned.contains(id) ? asPlanned.find(id)->second : entry.node});
  }
  std::vector<RunningNode>& nodes = next_.queries.at(query.name).nodes;
  nodes.insert(nodes.end(), own.rbegin(), own.rend());
}

RunningPlan PlanChange::apply(Graph& graph) {
  const std::map<NodeId, RunningPlan::Entry> unused = next_.dropUnused();
  for (const auto& entry : unused) change_.leaving.insert(entry.first);
  std::map<NodeId, Sink*> heirs;
  for (const NodeSpec& spec : change_.added) {
    if (!spec.sink) continue;
    const NodeIdentity& is = next_.nodes.at(spec.description.id).identity;
    for (const auto& [id, was] : unused) {
      const bool isAlike = was.identity.title == is.title && was.identity.form == is.form;
      if (!spec.predecessor && was.sink != nullptr && isAlike && !is.form.empty()) heirs[id] = spec.sink.get();
    }
  }
  std::mutex mutex;
  change_.onSinkLeft = [&](NodeId id, const StateWalk& walk) {
    if (heirs.contains(id)) heirs.at(id)->succeed(*unused.at(id).sink);
    if (!retiring_.contains(id)) return;
    RunningPlan::QueryEntry& failed = next_.queries.at(retiring_.at(id));
    SavedNode saved{unused.at(id).identity, {failed.generation}};
    try {
      Archive archive = Archive::saveTo(saved.bytes);
      walk(archive);
    } catch (const Error&) {
      // The sink itself is broken, so its last checkpoint is the best that is known.
      if (!unused.at(id).lastState) return;
      saved = *unused.at(id).lastState;
      saved.generations = {failed.generation};
    }
    const std::scoped_lock lock(mutex);
    failed.retired.push_back(std::move(saved));
  };
  if (!planning_.isRecorded) tellSourcesOfReaders(next_, unused);
  graph.change(std::move(change_));
  if (!planning_.isRecorded) tellSourcesOfReaders(next_);
  return std::move(next_);
}

}  // namespace nostos
