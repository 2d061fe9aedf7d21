// Confines a failure to the queries that need the failed node. Until they are taken out, that node drops all but
// barriers, and no checkpoint is kept.
#include "plans/engine/engine_state.h"

namespace nostos {
namespace {

using Failures = std::map<NodeId, std::string>;

Failures failuresIn(const Graph& graph) {
  Failures failures;
  for (NodeStatistics& node : graph.statistics()) {
    if (!node.failure.empty()) failures[node.id] = std::move(node.failure);
  }
  return failures;
}

std::string firstFailure(const std::vector<RunningNode>& nodes, const Failures& failures) {
  for (const RunningNode& each : nodes) {
    if (failures.contains(each.id)) return failures.at(each.id);
  }
  return {};
}

}  // namespace

void Engine::State::retireFailed() {
  if (!options.onFailure) return;
  if (!failuresIn(deployment.graph()).empty()) {
    const std::scoped_lock changing(mutex);
    const Failures failures = failuresIn(deployment.graph());
    // An INPUT lives as long as the engine.
    if (const std::string cause = firstFailure(deployment.nodesOf(kInputs), failures); !cause.empty())
      deployment.graph().fail(std::make_exception_ptr(Error(cause)));
    const std::shared_ptr<const QueryRegistry> before = registry();
    for (const QueryRegistry::Entry& entry : before->entries()) {
      const std::string cause = firstFailure(entry.status.nodes, failures);
      if (cause.empty()) continue;
      deployment.retire(entry.status.name);
      QueryRegistry next = *registry();
      QueryStatus& status = next.statusOf(entry.status.name);
      status.failure = cause;
      status.nodes.clear();
      publish(std::move(next));
      const std::scoped_lock guard(publishedMutex_);
      untold_.emplace_back(entry.status.name, cause);
    }
  }
  tellFailures();
}

void Engine::State::tellFailures() {
  std::unique_lock guard(publishedMutex_);
  const auto failures = std::exchange(untold_, {});
  guard.unlock();
  for (const auto& [query, cause] : failures) options.onFailure(query, cause);
}

// The rest of a failed query, such as a stalled sink or a runaway join, could keep its removal waiting for ever.
void Engine::State::abandonFailed() {
  const Failures failures = failuresIn(deployment.graph());
  const std::shared_ptr<const QueryRegistry> now = registry();
  for (const QueryRegistry::Entry& entry : now->entries()) {
    const std::string cause = firstFailure(entry.status.nodes, failures);
    if (!cause.empty()) abandon(entry.status, cause);
  }
}

void Engine::State::abandon(const QueryStatus& query, const std::string& cause) {
  std::set<NodeId> shared;
  const std::shared_ptr<const QueryRegistry> now = registry();
  for (const QueryRegistry::Entry& other : now->entries()) {
    // Unless failures are confined, the others fail too.
    if (other.status.name == query.name || !options.onFailure) continue;
    for (const RunningNode& each : other.status.nodes) shared.insert(each.id);
  }
  for (const auto& [id, node] : query.nodes) {
    if (!node->source && !shared.contains(id)) deployment.graph().abandon(id, cause);
  }
}

void Engine::abandon(const std::string& query, const std::string& cause) {
  const std::shared_ptr<const QueryRegistry> now = state_->registry();
  if (const QueryRegistry::Entry* entry = now->find(query)) state_->abandon(entry->status, cause);
}

}  // namespace nostos
