#include "apps/service/query_host.h"

#include <absl/cleanup/cleanup.h>

#include <algorithm>

#include "apps/common/messages.h"
#include "apps/service/query_store.h"
#include "nostos/text.h"

namespace nostos {
namespace {

using Why = ChangeRefused::Why;

constexpr std::size_t kMostQueries = 200;
constexpr std::size_t kLongestName = 100;
constexpr std::chrono::seconds kChangePatience(10);

EngineOptions serviceOptions(const PlanOptions& plans, std::vector<FileUse> files) {
  EngineOptions options = engineOptionsOf(plans);
  options.acceptsLaterQueries = true;
  options.onFailure = [](const std::string& query, const std::string& cause) {
    tell("The query '{}' has failed: {}\n", query, cause);
  };
  options.files = std::move(files);
  if (!plans.stateDirectory.empty())
    options.files.push_back({FileUse::Kind::Stored, storePath(plans.stateDirectory), "the state file"});
  return options;
}

/// After a restart they could not be planned again.
void checkNoneReads(const HostedQueries& queries, const std::string& name) {
  for (const HostedQuery& query : queries) {
    if (query.status.reads.contains(name)) {
      throw ChangeRefused(Why::Conflict,
                          fmt::format("the query '{}' reads a stream of '{}'; remove it first, or pause '{}'",
                                      query.name(), name, name));
    }
  }
}

void checkName(const std::string& name) {
  const bool fitsPath = name.find('/') == std::string::npos && !name.starts_with('.');
  if (name.size() > kLongestName || excerpt(name, kLongestName + 1) != name || !fitsPath) {
    throw UsageError(fmt::format("a query's name is up to {} bytes of printable text, with no '/' and no leading '.'",
                                 kLongestName));
  }
}

HostedQuery& entryOf(HostedQueries& queries, const std::string& name) {
  return queries[&requireQuery(queries, name) - queries.data()];
}

void inheritFrom(const HostedQuery& earlier, Submission& edit) {
  edit.writesResults = !earlier.submission || earlier.submission->writesResults;
  if (earlier.submission) edit.resultNames = earlier.submission->resultNames;
}

/// The edit, and then the queries that read it, each after those that it reads.
std::vector<Submission> withReaders(const Submission& edit, HostedQueries all) {
  std::ranges::stable_sort(all, {}, [](const HostedQuery& query) { return query.status.reads.size(); });
  std::vector<Submission> texts{edit};
  for (const HostedQuery& query : all) {
    if (!query.status.reads.contains(edit.name)) continue;
    if (!query.submission) {
      throw ChangeRefused(Why::Conflict,
                          fmt::format("the query '{}' of the plan files reads a stream of '{}'; edit the "
                                      "files and restart, or replace that query first",
                                      query.name(), edit.name));
    }
    texts.push_back(*query.submission);
  }
  return texts;
}

void endStreamsThatLeft(const HostedQueries& before, const HostedQueries& after) {
  std::set<RecentRowsPtr> staying;
  for (const HostedQuery& query : after) staying.insert(query.streams.begin(), query.streams.end());
  for (const HostedQuery& query : before) {
    for (const RecentRowsPtr& stream : query.streams) {
      if (!staying.contains(stream)) stream->append({}, true);
    }
  }
}

}  // namespace

QueryHost::QueryHost(PlanOptions options, Sandbox sandbox, std::vector<FileUse> files)
    : options_(std::move(options)),
      sandbox_(std::move(sandbox)),
      engine_(serviceOptions(options_, std::move(files))),
      compiler_{engine_, options_, sandbox_} {
  const StoredQueries stored = options_.stateDirectory.empty() ? StoredQueries{} : loadQueries(options_.stateDirectory);
  for (CompiledQuery& query : compiler_.ownQueries()) {
    if (std::ranges::count(stored.added, query.plan.name, &Submission::name) > 0) {
      tell("The added query '{}' runs in place of the plan file's.\n", query.plan.name);
    } else {
      launch(std::move(query), stored.paused, queries_);
    }
  }
  for (const Submission& submission : stored.added) {
    try {
      launch(compiler_.submitted(submission, queries_), stored.paused, queries_);
    } catch (const Error& error) {
      tell("The query '{}' has failed: {}\n", submission.name, error.what());
      queries_.push_back({.status = {submission.name, stored.paused.contains(submission.name), error.what()},
                          .submission = submission,
                          .isInEngine = false});
    }
  }
  engine_.start();
}

void QueryHost::launch(CompiledQuery query, const std::set<std::string>& paused, HostedQueries& all) {
  query.plan.paused = paused.contains(query.plan.name);
  std::ranges::move(engine_.check(query.plan), std::back_inserter(query.hosted.warnings));
  for (const std::string& warning : query.hosted.warnings) tell("{}\n", warning);
  engine_.addPrepared(std::move(query.plan));
  all.push_back(std::move(query.hosted));
}

HostedQueries QueryHost::queries() const {
  std::unique_lock lock(mutex_);
  HostedQueries all = queries_;
  lock.unlock();
  for (QueryStatus& status : engine_.queries()) {
    if (findQuery(all, status.name) != nullptr) entryOf(all, status.name).status = std::move(status);
  }
  return all;
}

Overview QueryHost::overview() const {
  Overview now{queries()};
  for (NodeStatistics& node : engine_.statistics()) now.figures.emplace(node.id, std::move(node));
  return now;
}

CompiledQuery QueryHost::compile(const Submission& submission, const HostedQueries& all,
                                 const std::vector<PreparedQuery>& edited) const {
  CompiledQuery query = compiler_.submitted(submission, all, edited);
  checkName(query.plan.name);
  std::ranges::move(engine_.check(query.plan), std::back_inserter(query.hosted.warnings));
  return query;
}

HostedQuery QueryHost::check(Submission submission) const {
  const HostedQueries all = queries();
  if (const HostedQuery* earlier = findQuery(all, submission.name)) inheritFrom(*earlier, submission);
  return compile(submission, all).hosted;
}

std::unique_lock<std::timed_mutex> QueryHost::beginChange(const std::string& leaving) {
  const Overview now = overview();
  const auto hasStalledSink = [&](const HostedQuery& query) { return now.stalledSinkOf(query) != nullptr; };
  const auto stalled = std::ranges::find_if(now.queries, hasStalledSink);
  const HostedQuery* leaver = findQuery(now.queries, leaving);
  // Its sink is given up meanwhile, after which there is no way back.
  if (leaver != nullptr && hasStalledSink(*leaver)) return std::unique_lock(changing_);
  if (stalled != now.queries.end()) {
    throw ChangeRefused(
        Why::Busy,
        fmt::format("nothing can change while the sink '{}' takes no rows; let it move, or remove the query '{}'",
                    now.stalledSinkOf(*stalled)->name, stalled->name()));
  }
  std::unique_lock lock(changing_, kChangePatience);
  if (!lock) throw ChangeRefused(Why::Busy, "another change is still under way; try again");
  return lock;
}

void QueryHost::commit(HostedQueries next, const std::function<void()>& change) {
  const auto store = [&](const HostedQueries& all) {
    if (!options_.stateDirectory.empty()) storeQueries(options_.stateDirectory, all);
  };
  const HostedQueries before = queries();
  store(next);
  try {
    change();
  } catch (...) {
    store(before);
    throw;
  }
  endStreamsThatLeft(before, next);
  const std::scoped_lock lock(mutex_);
  queries_ = std::move(next);
}

// Otherwise a crash would let a new query begin again, with rows that came before it.
void QueryHost::checkpointAfterChange() {
  try {
    if (!options_.stateDirectory.empty()) engine_.checkpoint();
  } catch (const IoError& error) {
    tell("warning: the change is made, but {}\n", error.what());
  }
}

std::string QueryHost::add(const Submission& submission) {
  const auto lock = beginChange();
  HostedQueries all = queries();
  const auto checkIsNew = [&](const std::string& name) {
    if (findQuery(all, name) != nullptr)
      throw ChangeRefused(Why::Conflict, fmt::format("there is already a query '{}'", name));
  };
  checkIsNew(submission.name);
  if (all.size() >= kMostQueries)
    throw ChangeRefused(Why::Conflict, fmt::format("a server may have at most {} queries", kMostQueries));
  CompiledQuery query = compile(submission, all);
  std::string name = query.plan.name;
  checkIsNew(name);
  all.push_back(std::move(query.hosted));
  commit(std::move(all), [&] { engine_.addPrepared(std::move(query.plan)); });
  checkpointAfterChange();
  return name;
}

void QueryHost::replace(Submission submission) {
  const auto lock = beginChange();
  HostedQueries all = queries();
  const HostedQuery earlier = requireQuery(all, submission.name);
  inheritFrom(earlier, submission);
  std::vector<PreparedQuery> edited;
  for (const Submission& text : withReaders(submission, all)) {
    try {
      CompiledQuery query = compile(text, all, edited);
      HostedQuery& entry = entryOf(all, text.name);
      query.plan.paused = query.hosted.status.paused = entry.status.paused;
      entry = std::move(query.hosted);
      edited.push_back(std::move(query.plan));
    } catch (const PlanError& error) {
      if (edited.empty()) throw;
      throw ChangeRefused(Why::Conflict,
                          fmt::format("the query '{}' reads a stream of '{}', and would no longer run: {}", text.name,
                                      submission.name, error.cause()));
    }
  }
  std::vector<std::string> fresh;
  commit(std::move(all), [&] {
    if (!earlier.isInEngine) return engine_.addPrepared(std::move(edited[0]));
    fresh = engine_.replacePrepared(std::move(edited));
  });
  // Only now is it known which queries the edit reads, which decides their stored order.
  if (requireQuery(queries(), submission.name).status.reads != earlier.status.reads) commit(queries(), [] {});
  if (!fresh.empty()) {
    const std::scoped_lock listing(mutex_);
    entryOf(queries_, submission.name)
        .warnings.push_back(fmt::format("with the edit, these started afresh: {}", fmt::join(fresh, ", ")));
  }
  checkpointAfterChange();
}

void QueryHost::remove(const std::string& name) {
  requireQuery(queries(), name);
  checkNoneReads(queries(), name);
  std::unique_lock listing(mutex_);
  const absl::Cleanup unlist = [&, entry = leaving_.emplace(name, std::chrono::steady_clock::now())] {
    const std::scoped_lock lock(mutex_);
    leaving_.erase(entry);
  };
  listing.unlock();

  const auto lock = beginChange(name);
  HostedQueries all = queries();
  const bool isInEngine = requireQuery(all, name).isInEngine;
  checkNoneReads(all, name);
  std::erase_if(all, [&](const HostedQuery& query) { return query.name() == name; });
  commit(std::move(all), [&] {
    if (isInEngine) engine_.remove(name);
  });
  checkpointAfterChange();
}

void QueryHost::setPaused(const std::string& name, bool paused) {
  const auto lock = beginChange();
  HostedQueries all = queries();
  QueryStatus& status = entryOf(all, name).status;
  if (!status.failure.empty()) throw ChangeRefused(Why::Conflict, fmt::format("the query '{}' has failed", name));
  status.paused = paused;
  commit(std::move(all), [&] {
    if (paused) return engine_.pause(name);
    engine_.resume(name);
  });
}

std::vector<std::string> QueryHost::slowLeavers(std::chrono::nanoseconds patience) const {
  const std::scoped_lock lock(mutex_);
  std::vector<std::string> names;
  for (const auto& [name, since] : leaving_) {
    if (std::chrono::steady_clock::now() - since > patience) names.push_back(name);
  }
  return names;
}

}  // namespace nostos
