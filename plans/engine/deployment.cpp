#include "plans/engine/deployment.h"

#include <unistd.h>

#include <algorithm>

#include "operators/catalogue/names.h"
#include "plans/engine/file_guard.h"
#include "plans/engine/recording.h"
#include "runtime/steady_clock.h"

namespace nostos {
namespace {

DeploymentSettings withDefaults(DeploymentSettings settings) {
  GraphSettings& graph = settings.graph;
  if (graph.threads == 0) graph.threads = availableCores();
  if (graph.memoryLimit == 0) graph.memoryLimit = sysconf(_SC_PHYS_PAGES) / 2 * sysconf(_SC_PAGESIZE);
  settings.planning.stableState = !settings.stateDirectory.empty();
  const bool usesRecording = !settings.recordDirectory.empty() || !settings.replayDirectory.empty();
  if (usesRecording && settings.planning.stableState)
    throw UsageError("a recording holds a run from its beginning, so it cannot go with a state directory");
  // So that a replay can ask other questions than the recorded run did.
  settings.planning.wholeSources = settings.planning.wholeSources || usesRecording;
  if (!settings.onMessage) settings.onMessage = [](const std::string& /*message*/) {};
  if (settings.checkpointEvery < kMillisecond) throw UsageError("checkpoints must be at least a millisecond apart");
  return settings;
}

bool covers(const ColumnUse& running, const ColumnUse& wanted) {
  for (std::size_t port = 0; port < wanted.outputs.size(); ++port) {
    if (!std::ranges::equal(running.outputs[port], wanted.outputs[port], std::greater_equal<bool>())) return false;
  }
  return true;
}

}  // namespace

std::vector<Stream> chosenResults(const Script& script, const std::vector<std::string>& names) {
  std::vector<Stream> results;
  std::vector<std::string> valid;
  for (const Declaration& declaration : script.declarations) {
    if (names.empty() && declaration.isResult()) results.push_back(declaration.stream);
    if (!declaration.isSink()) valid.push_back(declaration.stream.name);
  }
  for (const std::string& name : names) {
    const auto isIt = [&](const Stream& stream) { return sameName(stream.name, name); };
    const auto found =
        std::find_if(script.declarations.rbegin(), script.declarations.rend(),
                     [&](const Declaration& declaration) { return isIt(declaration.stream) && !declaration.isSink(); });
    if (found == script.declarations.rend()) throw UsageError(unknownName("stream", name, valid));
    if (std::ranges::none_of(results, isIt)) results.push_back(found->stream);
  }
  return results;
}

QueryPlan queryPlanOf(const Script& script) {
  QueryPlan plan;
  for (const Declaration& declaration : script.declarations) {
    if (declaration.isSink()) plan.roots.push_back(declaration.stream.node);
  }
  plan.optimizer.rewrite = std::ranges::all_of(script.queries, &ScriptQuery::rewrite);
  plan.optimizer.share = std::ranges::all_of(script.queries, &ScriptQuery::share);
  return plan;
}

Deployment::Deployment(DeploymentSettings settings)
    : settings_(withDefaults(std::move(settings))),
      notices_(settings_.onNotice),
      replayClock_(settings_.speed > 0 ? makeReplayClock(settings_.speed) : nullptr),
      graph_(settings_.graph) {
  if (!settings_.stateDirectory.empty()) stateDirectory_.emplace(settings_.stateDirectory);
}

Deployment::~Deployment() {
  graph_.stop();
  if (checkpointer_.joinable()) checkpointer_.join();
  if (watcher_.joinable()) watcher_.join();
}

std::optional<NodeId> Deployment::findJoinable(const PlanNode& node, const PhysicalPlan& plan,
                                               const ByNode<NodeId>& ids) const {
  const auto isRunning = [&](const Stream& input) { return running_.contains(ids.at(input.node.get())); };
  if (!std::ranges::all_of(node.inputs, isRunning)) return std::nullopt;
  const auto [first, last] = joinable_.equal_range(plan.fingerprint.at(&node));
  for (auto entry = first; entry != last; ++entry) {
    const Running& running = running_.at(entry->second);
    // A file that is declared anew is read from its beginning.
    if (node.source && !node.source->isLive() && node.source != running.node->source) continue;
    if (!node.source && running.firstInput != ids.at(node.inputs[0].node.get())) continue;
    if (covers(running.use, plan.use.at(&node))) return entry->second;
  }
  return std::nullopt;
}

NodeSpec Deployment::instantiate(const PlanNode& node, NodeId id, const ColumnUse& use, const ByNode<NodeId>& ids,
                                 const std::string& key) {
  NodeSpec spec{{.id = id,
                 .name = node.source ? node.source->name() : node.label,
                 .kind = node.kind,
                 .place = node.place.toString(),
                 .growthHint = node.growthHint,
                 .outputs = node.outputs.size(),
                 .relaysCloses = node.endHandling != EndHandling::Consumes,
                 .light = node.stateless,
                 .readsSourceTime = node.readsSourceTime}};
  for (const Stream& input : node.inputs) {
    spec.description.inputs.push_back({ids.at(input.node.get()), input.port, input.info.ends.open});
  }
  const Notify notify = [this, name = spec.description.name](std::string_view topic, const std::string& text) {
    notices_.post(name, topic, text, steadyNow());
  };
  if (node.source && !settings_.replayDirectory.empty()) {
    spec.source = makeReplay(settings_.replayDirectory, node, settings_.onMessage);
  } else if (node.source) {
    const std::string folder = stateDirectory_ ? fmt::format("{}/source-{}", settings_.stateDirectory, key) : "";
    spec.source = node.source->open({use.outputs, replayClock_, notify, folder, clocks_[fingerprintOf(node, "")]});
    if (!settings_.recordDirectory.empty()) spec.recorder = makeRecorder(settings_.recordDirectory, node);
  } else if (node.sink) {
    spec.sink = node.sink->open({settings_.style, notify});
  } else {
    spec.op = node.makeOperator(use);
  }
  return spec;
}

void Deployment::add(const std::vector<QueryPlan>& queries) {
  const std::scoped_lock lock(mutex_);
  std::optional<Recovery> recovery;
  if (!begun_ && stateDirectory_) {
    if (std::optional<Checkpoint> checkpoint = stateDirectory_->load(settings_.onMessage))
      recovery.emplace(std::move(*checkpoint));
  }
  // Queries that began at different times have seen different rows, so after a recovery too they share no state.
  std::map<std::uint64_t, std::vector<QueryPlan>> byGeneration;
  for (const QueryPlan& query : queries)
    byGeneration[recovery ? recovery->generationOf(query.name) : nextGeneration_].push_back(query);
  try {
    for (const auto& [generation, group] : byGeneration)
      addGeneration(group, generation, recovery ? &*recovery : nullptr);
    if (recovery) settings_.onMessage(recovery->report());
    // A sink that appends must know where it began before it writes a row.
    if (stateDirectory_ && !begun_ && !recovery) saveCheckpoint();
  } catch (...) {
    // A checkpoint of half the plan would drop the state of the other half.
    if (stateDirectory_ && !begun_) graph_.fail(std::current_exception());
    throw;
  }
  if (!std::exchange(begun_, true)) {
    if (stateDirectory_) checkpointer_ = std::thread([this] { checkpointUntilEnd(); });
    if (settings_.onNotice) watcher_ = std::thread([this] { watchUntilEnd(); });
  }
  graph_.startSources();
}

void Deployment::addGeneration(std::vector<QueryPlan> queries, std::uint64_t generation, Recovery* recovery) {
  const auto alone = std::ranges::stable_partition(queries, [](const QueryPlan& query) { return !query.onRefused; });
  addGroup({queries.begin(), alone.begin()}, generation, recovery);
  for (const QueryPlan& query : alone) {
    try {
      addGroup({query}, generation, recovery);
    } catch (const Error& error) {
      query.onRefused(error.what());
    }
  }
}

void Deployment::addGroup(const std::vector<QueryPlan>& queries, std::uint64_t generation, Recovery* recovery) {
  PlanningSettings planning = settings_.planning;
  Roots roots;
  for (const QueryPlan& query : queries) {
    roots.insert(roots.end(), query.roots.begin(), query.roots.end());
    planning.optimizer.rewrite = planning.optimizer.rewrite && query.optimizer.rewrite;
    planning.optimizer.share = planning.optimizer.share && query.optimizer.share;
  }
  checkFiles(filesOf(roots), {});
  for (const PlanNodePtr& node : nodesInOrder(roots)) {
    if (node->clock) clocks_[fingerprintOf(*node->inputs[0].node, "")] = *node->clock;
  }
  PhysicalPlan plan = makePhysicalPlan(roots, planning);
  // A source that cannot be opened should fail the run before a sink empties its file.
  std::ranges::stable_partition(plan.nodes, [](const PlanNodePtr& node) { return !node->sink; });

  ByNode<NodeId> ids;
  std::map<NodeId, Running> added;
  std::vector<NodeSpec> specs;
  for (const PlanNodePtr& node : plan.nodes) {
    const std::optional<NodeId> joined =
        node->source || planning.optimizer.share ? findJoinable(*node, plan, ids) : std::nullopt;
    const NodeId id = ids[node.get()] = joined ? *joined : nextId_++;
    if (joined) continue;
    const ColumnUse& use = plan.use.at(node.get());
    const SavedNode saved = savedFormOf(*node, plan.fingerprint.at(node.get()), generation);
    specs.push_back(instantiate(*node, id, use, ids, saved.key));
    specs.back().description.guest = std::ranges::all_of(queries, &QueryPlan::guest);
    if (recovery != nullptr) {
      specs.back().state = recovery->claim(saved, node->source != nullptr);
      specs.back().stateFormat = recovery->format();
    }
    const NodeId input = node->inputs.empty() ? 0 : ids.at(node->inputs[0].node.get());
    const bool joinable = node->source || (node->stateless && node->inputs.size() == 1 &&
                                           (added.contains(input) ? added : running_).at(input).joinable);
    added[id] = {node, plan.fingerprint.at(node.get()), saved, use, input, joinable, specs.back().source.get()};
    added[id].sink = specs.back().sink.get();
    if (!node->makeOperator) added[id].lastState = specs.back().state;
  }
  graph_.add(std::move(specs));

  for (const auto& [id, running] : added) {
    if (running.joinable) joinable_.emplace(running.fingerprint, id);
  }
  running_.merge(added);
  auto root = plan.roots.begin();
  for (const QueryPlan& query : queries) {
    const Roots own(root, root + std::ssize(query.roots));
    root += std::ssize(own);
    for (const PlanNodePtr& node : nodesInOrder(own)) {
      running_.at(ids.at(node.get())).queries.insert(query.name);
      nodesByQuery_[query.name].push_back({ids.at(node.get()), node});
    }
    generations_.emplace(query.name, generation);
    for (const PlanNodePtr& node : own) {
      if (query.paused && node->sink) graph_.setPaused(ids.at(node.get()), true);
    }
  }
  nextGeneration_ = std::max(nextGeneration_, generation + 1);
}

void Deployment::remove(const std::string& query) {
  const std::scoped_lock lock(mutex_);
  removeNodesOf(query);
  generations_.erase(query);
  retired_.erase(query);
}

void Deployment::retire(const std::string& query) {
  const std::scoped_lock lock(mutex_);
  std::vector<SavedNode> ends;
  bool canBeReadAgain = true;
  for (const auto& [id, running] : running_) {
    if (!running.queries.contains(query)) continue;
    const bool isLive = running.node->source && running.node->source->isLive();
    const bool isShared = running.queries.size() > 1;
    if (isLive || (running.node->source && isShared)) canBeReadAgain = false;
    if (running.lastState && !isShared && (isLive || running.node->sink))
      ends.emplace_back(running.saved).state = *running.lastState;
  }
  if (canBeReadAgain) ends.clear();
  for (SavedNode& end : ends) retired_.emplace(query, std::move(end));
  removeNodesOf(query);
}

void Deployment::removeNodesOf(const std::string& query) {
  std::set<NodeId> unused;
  for (auto& [id, running] : running_) {
    running.queries.erase(query);
    if (running.queries.empty()) unused.insert(id);
  }
  graph_.remove(unused);
  nodesByQuery_.erase(query);
  std::erase_if(running_, [&](const auto& entry) { return unused.contains(entry.first); });
  std::erase_if(joinable_, [&](const auto& entry) { return unused.contains(entry.second); });
}

void Deployment::setPaused(const std::string& query, bool paused) {
  const std::scoped_lock lock(mutex_);
  graph_.sync();
  for (const auto& [id, running] : running_) {
    if (running.node->sink && running.queries.contains(query)) graph_.setPaused(id, paused);
  }
}

std::vector<RunningNode> Deployment::nodesOf(const std::string& query) {
  const std::scoped_lock lock(mutex_);
  const auto found = nodesByQuery_.find(query);
  return found == nodesByQuery_.end() ? std::vector<RunningNode>() : found->second;
}

void Deployment::checkpoint() {
  const std::scoped_lock lock(mutex_);
  if (!stateDirectory_) throw UsageError("a checkpoint needs a state directory");
  if (!finished_) saveCheckpoint();
}

void Deployment::saveCheckpoint() {
  std::optional<std::map<NodeId, std::string>> states = graph_.snapshot();
  if (!states) return;
  Checkpoint checkpoint{.generations = generations_};
  for (auto& [id, state] : *states) {
    Running& running = running_.at(id);
    if (!running.node->makeOperator) running.lastState = state;
    checkpoint.nodes.emplace_back(running.saved).state = std::move(state);
  }
  for (const auto& entry : retired_) checkpoint.nodes.push_back(entry.second);
  stateDirectory_->save(std::move(checkpoint));
  for (const auto& [id, running] : running_) {
    if (running.source != nullptr) running.source->checkpointed();
    if (running.sink != nullptr && finished_) running.sink->suspend();
  }
}

void Deployment::watchUntilEnd() {
  while (!graph_.awaitStop(kSecond)) {
    notices_.watchMerges(graph_.statistics(), steadyNow());
    notices_.release(steadyNow());
  }
}

void Deployment::checkpointUntilEnd() {
  try {
    while (!graph_.awaitStop(settings_.checkpointEvery)) checkpoint();
  } catch (...) {
    graph_.fail(std::current_exception());
  }
}

void Deployment::finish() {
  const std::scoped_lock lock(mutex_);
  try {
    if (!std::exchange(finished_, true) && begun_ && stateDirectory_) saveCheckpoint();
  } catch (...) {
    graph_.fail(std::current_exception());
  }
  graph_.finish();
}

std::pair<std::shared_ptr<Feed>, Source*> Deployment::feedOf(const PlanNode& source) {
  const std::scoped_lock lock(mutex_);
  const NodeId id = joinable_.find(fingerprintOf(source, ""))->second;
  return {graph_.feed(id), running_.at(id).source};
}

}  // namespace nostos
