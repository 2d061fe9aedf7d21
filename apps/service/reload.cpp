// SIGHUP: the queries of the plan files change together, or not at all.
#include <algorithm>

#include "apps/common/messages.h"
#include "apps/service/query_host.h"

namespace nostos {
namespace {

bool readsAny(const HostedQuery& query, const std::vector<PreparedQuery>& edited) {
  return std::ranges::any_of(edited, [&](const PreparedQuery& each) { return query.status.reads.contains(each.name); });
}

/// What is to run after a reload, and the plans that bring that about.
struct Reload {
  void replace(CompiledQuery query, const HostedQuery* earlier) {
    if (earlier == nullptr) added.push_back(query.plan.name);
    query.plan.paused = query.hosted.status.paused = earlier != nullptr && earlier->status.paused;
    next.push_back(std::move(query.hosted));
    edited.push_back(std::move(query.plan));
  }

  HostedQueries next{};
  /// With an empty plan for each that is gone.
  std::vector<PreparedQuery> edited{};
  std::vector<std::string> added{};
  std::vector<std::string> gone{};
};

Reload ownQueriesAnew(const QueryCompiler& compiler, const HostedQueries& before) {
  Reload reload;
  std::vector<CompiledQuery> own = compiler.ownQueries(before);
  for (const HostedQuery& query : before) {
    const auto isIt = [&](const CompiledQuery& each) { return each.plan.name == query.name(); };
    if (query.submission || std::ranges::any_of(own, isIt)) continue;
    reload.edited.push_back({.name = reload.gone.emplace_back(query.name())});
  }
  for (CompiledQuery& query : own) {
    const HostedQuery* earlier = findQuery(before, query.plan.name);
    // Replacing a query that has finished would run it again.
    const bool staysAsItIs = earlier != nullptr && !earlier->definition.empty() && earlier->status.failure.empty() &&
                             earlier->definition == query.hosted.definition && !readsAny(*earlier, reload.edited);
    if (earlier != nullptr && earlier->submission) {
      tell("The added query '{}' runs in place of the plan file's.\n", earlier->name());
    } else if (staysAsItIs) {
      reload.next.push_back(*earlier);
    } else {
      for (const std::string& warning : compiler.engine.check(query.plan)) tell("{}\n", warning);
      reload.replace(std::move(query), earlier);
    }
  }
  return reload;
}

}  // namespace

std::vector<std::string> QueryHost::reload() {
  const auto lock = beginChange();
  const HostedQueries before = queries();
  Reload reload = ownQueriesAnew(compiler_, before);
  HostedQueries submitted = before;
  std::erase_if(submitted, [](const HostedQuery& query) { return !query.submission; });
  HostedQueries all = reload.next;
  all.insert(all.end(), submitted.begin(), submitted.end());
  std::ranges::stable_sort(submitted, {}, [](const HostedQuery& query) { return query.status.reads.size(); });
  for (const HostedQuery& query : submitted) {
    if (!readsAny(query, reload.edited)) continue;
    try {
      reload.replace(compile(*query.submission, all, reload.edited), &query);
      *std::ranges::find(all, query.name(), &HostedQuery::name) = reload.next.back();
    } catch (const PlanError& error) {
      throw UsageError(fmt::format("the added query '{}' would no longer run: {}", query.name(), error.cause()));
    }
  }

  std::vector<std::string> fresh;
  commit(std::move(all), [&] {
    for (const std::string& name : reload.added) engine_.addPrepared({.name = name});
    try {
      fresh = engine_.replacePrepared(std::move(reload.edited));
    } catch (const Error&) {
      for (const std::string& name : reload.added) engine_.remove(name);
      throw;
    }
    for (const std::string& name : reload.gone) engine_.remove(name);
  });
  checkpointAfterChange();
  return fresh;
}

}  // namespace nostos
