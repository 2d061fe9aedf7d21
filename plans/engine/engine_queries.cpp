// Preparing, adding, replacing and removing an engine's queries.
#include <fmt/format.h>

#include <algorithm>

#include "plans/engine/engine_state.h"
#include "plans/engine/file_guard.h"
#include "plans/engine/known_paths.h"

namespace nostos {
namespace {

bool writes(const FileUse& use) { return use.kind == FileUse::Kind::Written; }

void checkNoneIsLeftOut(const std::vector<PreparedQuery>& edited, const QueryRegistry& registry) {
  for (const PreparedQuery& query : edited) {
    for (const QueryRegistry::Entry* reader : registry.readersOf(registry.require(query.name).status.name)) {
      if (std::ranges::count(edited, reader->status.name, &PreparedQuery::name) > 0) continue;
      throw UsageError(fmt::format("the query '{}' reads a stream of '{}', so it must be prepared anew with it",
                                   reader->status.name, query.name));
    }
  }
}

}  // namespace

PreparedQuery Engine::State::prepare(const Query& query, const std::vector<PreparedQuery>& edited) {
  const std::shared_ptr<const QueryRegistry> now = registry();
  const QueryRegistry::Entry* earlier = now->find(query.name);
  const auto recall = [&](const std::string& key) -> std::optional<std::string> {
    if (!started) return deployment.recall(key);
    const std::set<NodeId> ended = deployment.graph().endedSources();
    for (const QueryRegistry::Entry& entry : now->entries()) {
      const bool isReplaced =
          &entry == earlier || std::ranges::count(edited, entry.status.name, &PreparedQuery::name) > 0;
      if (!isReplaced || hasFinished(entry.status.nodes, ended)) continue;
      for (const auto& [id, node] : entry.status.nodes) {
        if (node->inferred && node->inferred->key == key) return node->inferred->bytes;
        for (const FileUse& file : node->files) {
          if (spellingKeyOf(file.path) == key) return file.path;
        }
      }
    }
    return std::nullopt;
  };
  return prepareQuery(query, {options.catalogue, now->scopeFor(earlier != nullptr ? query.name : kInputs, edited),
                              recall, deployment.resumedFormat(), deployment.keepsReleasedForms()});
}

void Engine::State::deliver(PreparedQuery& prepared, const Query& query) {
  if (query.onRows) return deliverResults(prepared, query, this);
  for (const Stream& result : prepared.results) {
    if (result.node->source) continue;
    throw PlanError(
        result.node->place,
        fmt::format("nothing takes the rows of {}; set onRows, add a sink, or declare it with :=", result.name));
  }
}

void Engine::State::checkFilesOf(const PreparedQuery& query, const QueryRegistry& others) {
  std::vector<FileUse> own = filesOf(query);
  if (own.empty()) return;
  checkFiles(own, options.files);
  std::vector<FileUse> inUse;
  for (const QueryRegistry::Entry& other : others.entries()) {
    std::vector<FileUse> files = filesOf(*other.plan);
    if (other.status.name == query.name) {
      // What it goes on writing is no new threat to the queries that have begun to read it.
      const bool goesOn = started && !hasFinished(other.status.nodes, deployment.graph().endedSources());
      std::erase_if(own, [&](const FileUse& is) {
        const auto isIt = [&](const FileUse& was) { return writes(was) && was.path == is.path; };
        return goesOn && writes(is) && std::ranges::any_of(files, isIt);
      });
      std::erase_if(files, writes);
    }
    std::ranges::move(files, std::back_inserter(inUse));
  }
  // A query that comes later may read what a sink is writing, but one that begins with it would find it emptied.
  if (started || query.secondary) {
    checkFiles(own, inUse);
  } else {
    checkFiles(own, {}, inUse);
  }
}

void Engine::State::report(const PreparedQuery& query) const {
  if (!options.onMessage) return;
  std::ranges::for_each(query.warnings, options.onMessage);
  std::ranges::for_each(growthWarnings(query.sinks), options.onMessage);
}

void Engine::State::add(PreparedQuery query, std::shared_ptr<const Query> text) {
  if (started && !options.acceptsLaterQueries) throw UsageError("this engine accepts no queries after its start");
  QueryRegistry next = *registry();
  if (next.find(query.name) != nullptr) throw UsageError(fmt::format("there is already a query '{}'", query.name));
  checkFilesOf(query, next);
  std::vector<QueryPlan> plans{queryPlanOf(query)};
  const std::string name = query.name;
  if (Roots inputs = next.put(std::move(query), std::move(text)); !inputs.empty())
    plans.insert(plans.begin(), {kInputs, std::move(inputs)});
  if (started) {
    deployment.add(plans);
    next.statusOf(name).nodes = deployment.nodesOf(name);
  }
  publish(std::move(next));
}

std::vector<std::string> Engine::State::replace(std::vector<PreparedQuery> queries,
                                                std::vector<std::shared_ptr<const Query>> texts) {
  QueryRegistry next = *registry();
  checkNoneIsLeftOut(queries, next);
  texts.resize(queries.size());
  std::vector<QueryPlan> plans;
  QueryPlan inputs{kInputs};
  for (PreparedQuery& query : queries) {
    query.paused = next.require(query.name).status.paused;
    checkFilesOf(query, next);
    plans.push_back(queryPlanOf(query));
    std::ranges::move(next.put(std::move(query), texts[plans.size() - 1]), std::back_inserter(inputs.roots));
  }
  std::vector<std::string> fresh;
  if (started) {
    fresh = deployment.replace(plans, inputs);
    for (const QueryPlan& plan : plans) next.statusOf(plan.name).nodes = deployment.nodesOf(plan.name);
  }
  publish(std::move(next));
  return fresh;
}

void Engine::State::setPaused(const std::string& query, bool paused) {
  QueryRegistry next = *registry();
  next.statusOf(query).paused = paused;
  if (started) deployment.setPaused(query, paused);
  publish(std::move(next));
}

std::string Engine::add(Query query) {
  State& state = *state_;
  const auto guard = state.lock("add");
  if (!query.name.empty() && state.registry()->find(query.name) != nullptr)
    throw UsageError(fmt::format("there is already a query '{}'", query.name));
  PreparedQuery prepared = state.prepare(query, {});
  while (prepared.name.empty()) {
    prepared.name = fmt::format("query{}", ++state.unnamed);
    if (state.registry()->find(prepared.name) != nullptr) prepared.name.clear();
  }
  state.deliver(prepared, query);
  if (const auto review = std::exchange(query.policy.onPlan, {})) review(prepared);
  query.name = prepared.name;
  query.resultNames = prepared.resultNames;
  state.add(prepared, std::make_shared<const Query>(std::move(query)));
  state.report(prepared);
  return prepared.name;
}

void Engine::replace(Query query) {
  State& state = *state_;
  const auto guard = state.lock("replace");
  const std::shared_ptr<const QueryRegistry> now = state.registry();
  if (query.resultNames.empty()) query.resultNames = now->require(query.name).plan->resultNames;
  const std::vector<const QueryRegistry::Entry*> readers = now->readersOf(query.name);
  const auto review = std::exchange(query.policy.onPlan, {});
  std::vector<std::shared_ptr<const Query>> texts{std::make_shared<const Query>(std::move(query))};
  for (const QueryRegistry::Entry* reader : readers) {
    if (reader->text) texts.push_back(reader->text);
  }
  std::vector<PreparedQuery> edited;
  for (const std::shared_ptr<const Query>& text : texts) {
    PreparedQuery prepared = state.prepare(*text, edited);
    state.deliver(prepared, *text);
    edited.push_back(std::move(prepared));
  }
  if (review) review(edited[0]);
  const std::vector<std::string> fresh = state.replace(edited, texts);
  state.report(edited[0]);
  if (!fresh.empty() && state.options.onMessage)
    state.options.onMessage(fmt::format("In '{}', these start afresh: {}", edited[0].name, fmt::join(fresh, ", ")));
}

void Engine::remove(const std::string& query) {
  const auto guard = state_->lock("remove");
  QueryRegistry next = *state_->registry();
  next.remove(query);
  if (state_->started) state_->deployment.remove(query);
  state_->publish(std::move(next));
}

void Engine::pause(const std::string& query) {
  const auto guard = state_->lock("pause");
  state_->setPaused(query, true);
}

void Engine::resume(const std::string& query) {
  const auto guard = state_->lock("resume");
  state_->setPaused(query, false);
}

PreparedQuery Engine::prepare(const Query& query, const std::vector<PreparedQuery>& edited) const {
  PreparedQuery prepared = state_->prepare(query, edited);
  if (query.onRows) deliverResults(prepared, query, state_.get());
  if (query.policy.onPlan) query.policy.onPlan(prepared);
  return prepared;
}

std::vector<std::string> Engine::check(const PreparedQuery& query) const {
  const std::shared_ptr<const QueryRegistry> now = state_->registry();
  state_->checkFilesOf(query, *now);
  std::vector<std::string> warnings = growthWarnings(query.sinks);
  const std::set<NodeId> endedIds = state_->deployment.graph().endedSources();
  std::set<const SourceDefinition*> ended;
  for (const QueryRegistry::Entry& other : now->entries()) {
    for (const auto& [id, node] : other.status.nodes) {
      if (endedIds.contains(id)) ended.insert(node->source.get());
    }
  }
  const bool givesTable = std::ranges::any_of(query.sinks, [](const PlanNodePtr& sink) {
    return std::ranges::any_of(sink->inputs, [](const Stream& input) { return input.info.isTable; });
  });
  for (const PlanNodePtr& node : nodesInOrder(query.sinks)) {
    if (!ended.contains(node->source.get())) continue;
    // Whatever looks rows up in a table has it read again.
    if (node->outputs[0].isTable && !node->source->isLive() && !givesTable) continue;
    warnings.push_back(fmt::format(
        "the source '{}' has ended, so this query gets no rows from it; declare a file anew to read it again",
        node->source->name()));
  }
  return warnings;
}

std::string Engine::asPql(const Query& query) const {
  return queryAsPql(query, {state_->options.catalogue, state_->registry()->scopeFor(State::kInputs, {})});
}

void Engine::addPrepared(PreparedQuery query) {
  const auto guard = state_->lock("addPrepared");
  state_->add(std::move(query), nullptr);
}

std::vector<std::string> Engine::replacePrepared(std::vector<PreparedQuery> queries) {
  const auto guard = state_->lock("replacePrepared");
  return state_->replace(std::move(queries), {});
}

std::vector<QueryStatus> Engine::queries() const {
  const std::shared_ptr<const QueryRegistry> now = state_->registry();
  std::vector<QueryStatus> all;
  all.reserve(now->entries().size());
  for (const QueryRegistry::Entry& entry : now->entries()) all.push_back(entry.status);
  return all;
}

}  // namespace nostos
