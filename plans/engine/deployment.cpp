#include "plans/engine/deployment.h"

#include <fmt/format.h>
#include <unistd.h>

#include <algorithm>

#include "nostos/clock.h"
#include "plans/engine/known_paths.h"
#include "plans/engine/recording.h"
#include "runtime/machine.h"

namespace nostos {
namespace {

DeploymentSettings withDefaults(DeploymentSettings settings) {
  GraphSettings& graph = settings.graph;
  if (graph.threads == 0) graph.threads = availableCores();
  if (graph.memoryLimit == 0) graph.memoryLimit = availableMemory() / 2;
  settings.planning.stableState = graph.isCheckpointed = !settings.stateDirectory.empty();
  const bool usesRecording = !settings.recordDirectory.empty() || !settings.replayDirectory.empty();
  if (usesRecording && settings.planning.stableState)
    throw UsageError("a recording holds a run from its beginning, so it cannot go with a state directory");
  settings.planning.isRecorded = usesRecording;
  settings.planning.checksByQuery = settings.planning.wholeSources && !usesRecording;
  // So that a replay can ask other questions than the recorded run did.
  settings.planning.wholeSources = settings.planning.wholeSources || usesRecording;
  if (!settings.onMessage) settings.onMessage = [](const std::string& /*message*/) {};
  if (settings.checkpointEvery < kMillisecond) throw UsageError("checkpoints must be at least a millisecond apart");
  return settings;
}

}  // namespace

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

NodeSpec Deployment::open(const PlannedNode& planned, ClockHeartbeat clock) {
  const PlanNode& node = *planned.node;
  NodeSpec spec{{.name = node.source ? node.source->name() : node.label,
                 .kind = node.kind,
                 .place = node.place.toString(),
                 .growthHint = node.growthHint,
                 .outputs = node.outputs.size(),
                 .relaysCloses = node.endHandling != EndHandling::Consumes,
                 .light = node.stateless,
                 .readsSourceTime = node.readsSourceTime}};
  spec.upstream = planned.upstream;
  const Notify notify = [this, name = spec.description.name](std::string_view topic, const std::string& text) {
    notices_.post(name, topic, text, steadyNow());
  };
  if (node.source && !settings_.replayDirectory.empty()) {
    spec.source = makeReplay(settings_.replayDirectory, node, settings_.onMessage);
  } else if (node.source) {
    const std::string folder = stateDirectory_ ? stateDirectory_->sourceFolder(planned.identity.folder) : "";
    spec.source =
        node.source->open({planned.use.outputs, replayClock_, notify, folder, clock, settings_.graph.memoryLimit,
                           settings_.planning.checksByQuery && node.source->canMarkBadValues()});
    if (!settings_.recordDirectory.empty()) spec.recorder = makeRecorder(settings_.recordDirectory, node);
  } else if (planned.predecessor) {
    spec.predecessor = planned.predecessor;
  } else if (node.sink) {
    spec.sink = node.sink->open({settings_.style, notify, static_cast<bool>(stateDirectory_),
                                 [&](std::shared_ptr<EncodesAhead> encoder) { spec.encoder = std::move(encoder); }});
  } else {
    const std::string& form = planned.identity.form;
    spec.op = (form == node.form ? node.makeOperator : node.earlierForms.at(form))(planned.use);
  }
  return spec;
}

PlanChange Deployment::beginChange() {
  return {running_, settings_.planning,
          [this](const PlannedNode& planned, ClockHeartbeat clock) { return open(planned, clock); }};
}

std::shared_ptr<Recovery> Deployment::recovery() {
  const std::scoped_lock lock(recoveryMutex_);
  if (!recovery_) {
    std::optional<Checkpoint> checkpoint = stateDirectory_ ? stateDirectory_->load(settings_.onMessage) : std::nullopt;
    keepsReleasedForms_ = checkpoint && checkpoint->forms.empty();
    recovery_ = checkpoint ? std::make_shared<Recovery>(std::move(*checkpoint)) : nullptr;
  }
  return *recovery_;
}

std::optional<std::string> Deployment::recall(const std::string& key) {
  const std::shared_ptr<Recovery> from = recovery();
  if (!from || !from->checkpoint().readings.contains(key)) return std::nullopt;
  return from->checkpoint().readings.at(key);
}

std::uint32_t Deployment::resumedFormat() {
  const std::shared_ptr<Recovery> from = recovery();
  return from ? from->checkpoint().format : 0;
}

bool Deployment::keepsReleasedForms() {
  recovery();
  return keepsReleasedForms_;
}

void Deployment::add(const std::vector<QueryPlan>& queries) {
  const std::scoped_lock lock(mutex_);
  const std::shared_ptr<Recovery> from = recovery();
  if (from) settings_.planning.forms = from->checkpoint().forms;
  // Queries that began at different times have seen different rows, so after a recovery too they share no state.
  std::map<std::uint64_t, std::vector<QueryPlan>> byGeneration;
  for (const QueryPlan& query : queries)
    byGeneration[from ? from->generationOf(query.name) : running_.nextGeneration].push_back(query);
  try {
    for (const auto& [generation, group] : byGeneration) addGeneration(group, generation, from.get());
    if (from) settings_.onMessage(from->report());
    // A sink that appends must know where it began before it writes a row.
    if (stateDirectory_ && !begun_ && !from) saveCheckpoint();
  } catch (...) {
    // A checkpoint of half the plan would drop the state of the other half.
    if (stateDirectory_ && !begun_) graph_.fail(std::current_exception());
    throw;
  }
  if (!std::exchange(begun_, true)) {
    if (stateDirectory_) checkpointer_ = std::thread([this] { checkpointUntilEnd(); });
    if (settings_.onNotice) watcher_ = std::thread([this] { watchUntilEnd(); });
    const std::scoped_lock forgetting(recoveryMutex_);
    recovery_ = nullptr;
  }
  graph_.startSources();
}

void Deployment::addGeneration(std::vector<QueryPlan> queries, std::uint64_t generation, Recovery* recovery) {
  const auto addTogether = [&](const std::vector<QueryPlan>& group) {
    PlanChange change = beginChange();
    change.add(group, generation, recovery);
    running_ = change.apply(graph_);
  };
  const auto alone = std::ranges::stable_partition(queries, [](const QueryPlan& query) { return !query.onRefused; });
  addTogether({queries.begin(), alone.begin()});
  std::vector<std::string> refused;
  for (const QueryPlan& query : alone) {
    try {
      addTogether({query});
    } catch (const Error& error) {
      query.onRefused(error.what());
      refused.push_back(query.name);
    }
  }
  // A broker may only be down for now, so the checkpoints to come keep the state for the next start.
  for (const std::string& name : refused) {
    if (recovery != nullptr)
      running_.queries[name] = {.generation = generation, .retired = recovery->takeUnused(generation)};
    running_.nextGeneration = std::max(running_.nextGeneration, generation + 1);
  }
}

std::vector<std::string> Deployment::replace(const std::vector<QueryPlan>& queries, const QueryPlan& added) {
  const std::scoped_lock lock(mutex_);
  const std::set<NodeId> ended = graph_.endedSources();
  PlanChange change = beginChange();
  if (!added.roots.empty()) change.add({added}, running_.nextGeneration, nullptr);
  std::vector<std::string> fresh;
  for (const QueryPlan& query : queries) std::ranges::move(change.replace(query, ended), std::back_inserter(fresh));
  running_ = change.apply(graph_);
  graph_.startSources();
  return fresh;
}

void Deployment::remove(const std::string& query) {
  const std::scoped_lock lock(mutex_);
  PlanChange change = beginChange();
  change.remove(query);
  const RunningPlan before = std::exchange(running_, change.apply(graph_));
  for (const auto& [id, entry] : before.nodes) {
    std::error_code ignored;
    if (stateDirectory_ && entry.source != nullptr && !running_.nodes.contains(id) && !finished_)
      std::filesystem::remove_all(stateDirectory_->sourceFolder(entry.identity.folder), ignored);
  }
}

void Deployment::retire(const std::string& query) {
  const std::scoped_lock lock(mutex_);
  PlanChange change = beginChange();
  change.retire(query);
  running_ = change.apply(graph_);
}

void Deployment::setPaused(const std::string& query, bool paused) {
  const std::scoped_lock lock(mutex_);
  graph_.sync();
  for (const auto& [id, entry] : running_.nodes) {
    if (entry.node->sink && entry.queries.contains(query)) graph_.setPaused(id, paused);
  }
}

std::vector<RunningNode> Deployment::nodesOf(const std::string& query) {
  const std::scoped_lock lock(mutex_);
  return running_.queries.contains(query) ? running_.queries.at(query).nodes : std::vector<RunningNode>();
}

void Deployment::checkpoint() {
  const std::scoped_lock lock(mutex_);
  if (!stateDirectory_) throw UsageError("a checkpoint needs a state directory");
  if (!finished_) saveCheckpoint();
}

std::optional<std::string> Deployment::saveCheckpoint() {
  Checkpoint index{.forms = settings_.planning.forms};
  std::map<NodeId, SavedNode> states;
  for (const auto& [id, entry] : running_.nodes) {
    states[id] = {entry.identity, running_.generationsOf(entry)};
    if (entry.node->inferred) index.readings[entry.node->inferred->key] = entry.node->inferred->bytes;
    for (const FileUse& file : entry.node->files) index.readings.emplace(spellingKeyOf(file.path), file.path);
  }
  std::optional<std::string> obstacle;
  stateDirectory_->save([&](CheckpointWriter& writer) {
    obstacle = graph_.snapshot([&](NodeId id, const StateWalk& walk) {
      if (running_.nodes.at(id).node->makeOperator) {
        states.at(id).extents = writer.write(walk);
      } else {
        Archive archive = Archive::saveTo(states.at(id).bytes);
        walk(archive);
      }
    });
    if (obstacle) return false;
    for (const auto& entry : states) index.nodes.push_back(entry.second);
    for (const auto& [name, query] : running_.queries) {
      index.generations[name] = query.generation;
      index.nodes.insert(index.nodes.end(), query.retired.begin(), query.retired.end());
    }
    writer.commit(index);
    return true;
  });
  if (obstacle) return obstacle;
  for (auto& [id, entry] : running_.nodes) {
    if (!entry.node->makeOperator) entry.lastState = std::make_shared<const SavedNode>(std::move(states.at(id)));
    if (entry.source != nullptr) entry.source->checkpointed();
    if (entry.sink != nullptr && finished_) entry.sink->suspend();
  }
  return std::nullopt;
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
    const bool saves = !std::exchange(finished_, true) && begun_ && stateDirectory_;
    if (const std::optional<std::string> obstacle = saves ? saveCheckpoint() : std::nullopt) {
      throw IoError(
          fmt::format("there is no last checkpoint, because {}; the next run resumes from the one before", *obstacle));
    }
  } catch (...) {
    graph_.fail(std::current_exception());
  }
  graph_.finish();
}

std::pair<std::shared_ptr<Feed>, Source*> Deployment::feedOf(const PlanNode& source) {
  const std::scoped_lock lock(mutex_);
  const auto found =
      std::ranges::find(running_.nodes, fingerprintOf(source, ""),
                        [](const auto& entry) -> const std::string& { return entry.second.fingerprint; });
  return {graph_.feed(found->first), found->second.source};
}

}  // namespace nostos
