#include <fmt/format.h>

#include <algorithm>

#include "nostos/text.h"
#include "plans/engine/callback_sink.h"
#include "plans/engine/engine_state.h"
#include "plans/engine/push_source.h"

namespace nostos {
namespace {

constexpr std::size_t kMostThreads = 256;

EngineOptions completed(EngineOptions options) {
  if (options.threads > kMostThreads) throw UsageError(fmt::format("an engine has at most {} threads", kMostThreads));
  if (options.batchRows == 0) throw UsageError("batchRows must be at least 1");
  options.catalogue = withInput(std::move(options.catalogue));
  if (!options.stateDirectory.empty())
    std::ranges::move(StateDirectory::filesIn(options.stateDirectory), std::back_inserter(options.files));
  for (const std::filesystem::path folder : {options.recordDirectory, options.replayDirectory}) {
    if (!folder.empty()) options.files.push_back({FileUse::Kind::Stored, folder / "*.recording", "the recording"});
  }
  return options;
}

DeploymentSettings settingsOf(const EngineOptions& options) {
  return {.graph = {.threads = options.threads,
                    .batchRows = options.batchRows,
                    .memoryLimit = options.memoryLimit,
                    .confinesFailures = options.onFailure != nullptr},
          .planning = {{options.optimize, options.optimize, options.acceptsLaterQueries}, options.acceptsLaterQueries},
          .speed = options.speed,
          .style = options.style,
          .stateDirectory = options.stateDirectory,
          .checkpointEvery = options.checkpointEvery.count(),
          .onMessage = options.onMessage,
          .onNotice = options.onNotice,
          .recordDirectory = options.recordDirectory,
          .replayDirectory = options.replayDirectory};
}

}  // namespace

Engine::State::State(EngineOptions given) : options(completed(std::move(given))), deployment(settingsOf(options)) {
  if (!options.onFailure) return;
  retirer_ = std::thread([this] {
    while (!deployment.graph().awaitStop(100 * kMillisecond)) retireFailed();
  });
  abandoner_ = std::thread([this] {
    while (!deployment.graph().awaitStop(kSecond)) abandonFailed();
  });
}

Engine::State::~State() {
  deployment.graph().stop();
  if (retirer_.joinable()) retirer_.join();
  if (abandoner_.joinable()) abandoner_.join();
}

std::unique_lock<std::mutex> Engine::State::lock(const char* member) {
  if (isInCallbackOf(this))
    throw UsageError(fmt::format("a callback must not call Engine::{}, which would wait for it", member));
  return std::unique_lock(mutex);
}

std::shared_ptr<const QueryRegistry> Engine::State::registry() const {
  const std::scoped_lock guard(publishedMutex_);
  return published_;
}

void Engine::State::publish(QueryRegistry next) {
  std::shared_ptr<const QueryRegistry> other = std::make_shared<const QueryRegistry>(std::move(next));
  const std::scoped_lock guard(publishedMutex_);
  published_.swap(other);
}

void Engine::State::start() {
  if (started) return;
  QueryRegistry next = *registry();
  std::vector<QueryPlan> plans;
  if (!next.inputs().empty()) plans.push_back({kInputs});
  for (const auto& entry : next.inputs()) plans[0].roots.push_back(entry.second);
  for (const QueryRegistry::Entry& entry : next.entries()) {
    QueryPlan& plan = plans.emplace_back(queryPlanOf(*entry.plan));
    plan.paused = entry.status.paused;
    if (plan.secondary && options.onFailure)
      plan.onRefused = [&next, name = plan.name](const std::string& cause) { next.statusOf(name).failure = cause; };
  }
  const bool resumes = deployment.resumedFormat() != 0;
  deployment.add(plans);
  for (const QueryRegistry::Entry& entry : next.entries()) {
    const QueryStatus& status = entry.status;
    next.statusOf(status.name).nodes = deployment.nodesOf(status.name);
    next.statusOf(status.name).resumed = resumes;
    const std::scoped_lock guard(publishedMutex_);
    if (!status.failure.empty()) untold_.emplace_back(status.name, status.failure);
  }
  publish(std::move(next));
  started = true;
}

NamedInput Engine::State::input(const std::string& lowerCaseName) {
  auto [feed, source] = deployment.feedOf(*registry()->inputs().at(lowerCaseName));
  return namedInputFor(std::move(feed), *source, this);
}

void Engine::State::finish() {
  // A failed node would prevent the last checkpoint.
  retireFailed();
  deployment.finish();
  retireFailed();
}

Engine::Engine(EngineOptions options) : state_(std::make_unique<State>(std::move(options))) {}

Engine::~Engine() {
  try {
    stop();
  } catch (...) {  // NOLINT(bugprone-empty-catch): whoever wants the error calls stop first.
  }
}

std::shared_ptr<void> Engine::allowThreads(std::size_t threads) {
  return nostos::allowThreads(threads != 0 ? threads : availableCores());
}

void Engine::start() {
  {
    const auto guard = state_->lock("start");
    state_->start();
  }
  state_->retireFailed();
}

NamedInput Engine::input(std::string_view name) {
  const auto guard = state_->lock("input");
  const std::shared_ptr<const QueryRegistry> registry = state_->registry();
  if (!registry->inputs().contains(lowerCase(name))) {
    std::vector<std::string> names;
    for (const auto& entry : registry->inputs()) names.push_back(entry.second->source->name());
    throw UsageError(unknownName("input", name, names));
  }
  state_->start();
  return state_->input(lowerCase(name));
}

void Engine::flush() {
  start();
  state_->deployment.graph().sync();
  state_->retireFailed();
  state_->deployment.graph().throwIfFailed();
}

void Engine::checkpoint() {
  start();
  state_->deployment.checkpoint();
}

void Engine::wait() {
  start();
  while (!state_->deployment.graph().awaitEnd(kInfinity)) {
  }
  state_->finish();
}

void Engine::drain() {
  {
    const auto guard = state_->lock("drain");
    state_->start();
    const std::shared_ptr<const QueryRegistry> registry = state_->registry();
    for (const auto& entry : registry->inputs()) state_->input(entry.first).end();
  }
  wait();
}

void Engine::stop() {
  requestStop();
  if (!isInCallbackOf(state_.get())) state_->finish();
}

void Engine::requestStop() { state_->deployment.graph().stop(); }

bool Engine::awaitStop(std::chrono::nanoseconds patience) const {
  return state_->deployment.graph().awaitStop(patience.count());
}

bool Engine::awaitEnd(std::chrono::nanoseconds patience) const {
  return state_->deployment.graph().awaitEnd(patience.count());
}

std::vector<NodeStatistics> Engine::statistics() const { return state_->deployment.graph().statistics(); }

std::optional<Batch> Engine::inspect(std::uint64_t node, std::chrono::nanoseconds patience) const {
  return state_->deployment.graph().inspect(node, patience.count());
}

const Catalogue& Engine::catalogue() const { return state_->options.catalogue; }

}  // namespace nostos
