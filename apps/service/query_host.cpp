#include "apps/service/query_host.h"

#include <absl/cleanup/cleanup.h>
#include <fmt/format.h>

#include <algorithm>

#include "apps/service/http.h"
#include "apps/service/query_store.h"
#include "operators/text/printable.h"

namespace nostos {
namespace {

constexpr std::size_t kMostQueries = 200;
constexpr std::size_t kLongestName = 100;
constexpr Duration kStalledAfter = 2 * kSecond;
constexpr Duration kRemovalGrace = 2 * kSecond;
constexpr Duration kFailuresEvery = 100 * kMillisecond;
constexpr std::chrono::seconds kChangePatience(10);

DeploymentSettings serviceSettings(const PlanOptions& options) {
  DeploymentSettings settings = deploymentSettingsOf(options);
  settings.graph.confinesFailures = true;
  settings.planning.wholeSources = true;
  return settings;
}

/// After a restart they could not be planned again.
void checkNoneReads(const HostedQueries& queries, const std::string& name) {
  for (const HostedQuery& query : queries) {
    if (query.reads.contains(name)) {
      throw Refusal(Status::Conflict,
                    fmt::format("the query '{}' reads a stream of '{}'; remove it first, or pause '{}'", query.name(),
                                name, name));
    }
  }
}

bool eraseQuery(HostedQueries& queries, const std::string& name) {
  return std::erase_if(queries, [&](const HostedQuery& query) { return query.name() == name; }) > 0;
}

void checkName(const std::string& name) {
  const bool fitsPath = name.find('/') == std::string::npos && !name.starts_with('.');
  if (name.size() > kLongestName || excerpt(name, kLongestName + 1) != name || !fitsPath) {
    throw UsageError(fmt::format("a query's name is up to {} bytes of printable text, with no '/' and no leading '.'",
                                 kLongestName));
  }
}

void reportFailure(const HostedQuery& query) {
  fmt::print(stderr, "The query '{}' has failed: {}\n", query.name(), query.failure);
  for (const RecentRowsPtr& stream : query.streams) stream->append({}, true);
}

}  // namespace

std::vector<const NodeStatistics*> Overview::figuresOf(const HostedQuery& query) const {
  std::vector<const NodeStatistics*> found;
  for (const RunningNode& node : query.nodes) {
    if (const auto entry = figures.find(node.id); entry != figures.end()) found.push_back(&entry->second);
  }
  return found;
}

std::string Overview::failureOf(const HostedQuery& query) const {
  for (const NodeStatistics* node : figuresOf(query)) {
    if (!node->failure.empty()) return node->failure;
  }
  return query.failure;
}

const NodeStatistics* Overview::stalledSinkOf(const HostedQuery& query) const {
  for (const NodeStatistics* node : figuresOf(query)) {
    if (node->blockedFor > kStalledAfter) return node;
  }
  return nullptr;
}

QueryHost::QueryHost(const PlanOptions& options, Sandbox sandbox)
    : stateDirectory_(options.stateDirectory),
      paced_(options.speed > 0),
      sandbox_(std::move(sandbox)),
      latency_(std::make_shared<RecentRows>(LatencySampler::stream())),
      deployment_(serviceSettings(options)) {
  HostedQueries all = compileOwnQueries(options, sandbox_);
  const StoredQueries stored = stateDirectory_.empty() ? StoredQueries{} : loadQueries(stateDirectory_);
  for (const Submission& submission : stored.added) {
    if (eraseQuery(all, submission.name))
      fmt::print(stderr, "The added query '{}' runs in place of the plan file's.\n", submission.name);
  }
  for (const Submission& submission : stored.added) {
    try {
      all.push_back(compileSubmission(submission, all, sandbox_, paced_));
    } catch (const Error& error) {
      all.push_back({.plan = {submission.name}, .submission = submission, .failure = error.what()});
    }
  }
  std::vector<QueryPlan> plans;
  for (HostedQuery& query : all) {
    query.plan.paused = stored.paused.contains(query.name());
    for (const std::string& warning : query.warnings) fmt::print(stderr, "{}\n", warning);
    plans.push_back(query.plan);
    if (query.submission) plans.back().onRefused = [&query](const std::string& error) { query.failure = error; };
  }
  deployment_.add(plans);
  for (HostedQuery& query : all) query.failure.empty() ? noteStarted(query) : reportFailure(query);
  queries_ = std::make_shared<const HostedQueries>(std::move(all));
  retirer_ = std::thread([this] {
    while (!awaitStop(kFailuresEvery)) retireFailed();
  });
}

QueryHost::~QueryHost() {
  stop();
  if (retirer_.joinable()) retirer_.join();
}

std::shared_ptr<const HostedQueries> QueryHost::queries() const {
  const std::scoped_lock lock(mutex_);
  return queries_;
}

Overview QueryHost::overview() const {
  Overview now{queries()};
  for (NodeStatistics& node : deployment_.graph().statistics()) now.figures.emplace(node.id, std::move(node));
  const std::scoped_lock lock(mutex_);
  now.rates = rates_.rates();
  return now;
}

std::vector<RecentRowsPtr> QueryHost::streams() const {
  std::vector<RecentRowsPtr> all;
  const std::shared_ptr<const HostedQueries> current = queries();
  for (const HostedQuery& query : *current) all.insert(all.end(), query.streams.begin(), query.streams.end());
  all.push_back(latency_);
  return all;
}

HostedQuery QueryHost::compile(const Submission& submission, const HostedQueries& others) const {
  HostedQuery query = compileSubmission(submission, others, sandbox_, paced_);
  checkName(query.name());
  const Overview now = overview();
  std::set<const SourceDefinition*> ended;
  for (const HostedQuery& other : *now.queries) {
    for (const auto& [id, node] : other.nodes) {
      if (node->source && now.figures.contains(id) && now.figures.at(id).heartbeat == kInfinity)
        ended.insert(node->source.get());
    }
  }
  for (const PlanNodePtr& node : nodesInOrder(query.plan.roots)) {
    if (!ended.contains(node->source.get())) continue;
    query.warnings.push_back(fmt::format(
        "the source '{}' has ended, so this query gets no rows from it; declare a file anew to read it again",
        node->source->name()));
  }
  return query;
}

HostedQuery QueryHost::check(const Submission& submission) const {
  HostedQueries others = *queries();
  eraseQuery(others, submission.name);
  return compile(submission, others);
}

void QueryHost::noteStarted(HostedQuery& query) {
  query.plan.roots.clear();
  query.nodes = deployment_.nodesOf(query.name());
}

std::unique_lock<std::timed_mutex> QueryHost::beginChange(const std::string& leaving) {
  const Overview now = overview();
  const auto isStalled = [&](const HostedQuery& query) { return now.stalledSinkOf(query) != nullptr; };
  const auto stalled = std::ranges::find_if(*now.queries, isStalled);
  const HostedQuery* leaver = findQuery(*now.queries, leaving);
  // Its sink is given up meanwhile, after which there is no way back.
  if (leaver != nullptr && isStalled(*leaver)) return std::unique_lock(changing_);
  if (stalled != now.queries->end()) {
    throw Refusal(
        Status::Unavailable,
        fmt::format("nothing can change while the sink '{}' takes no rows; let it move, or remove the query '{}'",
                    now.stalledSinkOf(*stalled)->name, stalled->name()));
  }
  std::unique_lock lock(changing_, kChangePatience);
  if (!lock) throw Refusal(Status::Unavailable, "another change is still under way; try again");
  return lock;
}

void QueryHost::publish(HostedQueries queries) {
  const auto published = std::make_shared<const HostedQueries>(std::move(queries));
  {
    const std::scoped_lock lock(mutex_);
    queries_ = published;
  }
  if (!stateDirectory_.empty()) storeQueries(stateDirectory_, *published);
}

std::string QueryHost::add(const Submission& submission) {
  const auto lock = beginChange();
  HostedQueries all = *queries();
  const auto checkIsNew = [&](const std::string& name) {
    if (findQuery(all, name) != nullptr)
      throw Refusal(Status::Conflict, fmt::format("there is already a query '{}'", name));
  };
  checkIsNew(submission.name);
  if (all.size() >= kMostQueries)
    throw Refusal(Status::Conflict, fmt::format("a server may have at most {} queries", kMostQueries));
  HostedQuery query = compile(submission, all);
  std::string name = query.name();
  checkIsNew(name);
  deployment_.add({query.plan});
  noteStarted(query);
  all.push_back(std::move(query));
  publish(std::move(all));
  // Otherwise a crash would let it begin again, with rows that came before it.
  if (!stateDirectory_.empty()) deployment_.checkpoint();
  return name;
}

void QueryHost::remove(const std::string& name) {
  requireQuery(*queries(), name);
  checkNoneReads(*queries(), name);
  std::unique_lock listing(mutex_);
  const absl::Cleanup unlist = [&, entry = leaving_.emplace(name, steadyNow())] {
    const std::scoped_lock lock(mutex_);
    leaving_.erase(entry);
  };
  listing.unlock();

  const auto lock = beginChange(name);
  HostedQueries all = *queries();
  const HostedQuery& query = requireQuery(all, name);
  checkNoneReads(all, name);
  deployment_.remove(name);
  for (const RecentRowsPtr& stream : query.streams) stream->append({}, true);
  eraseQuery(all, name);
  publish(std::move(all));
  if (!stateDirectory_.empty()) deployment_.checkpoint();
}

void QueryHost::setPaused(const std::string& name, bool paused) {
  const auto lock = beginChange();
  HostedQueries all = *queries();
  HostedQuery& query = all[&requireQuery(all, name) - all.data()];
  if (!query.failure.empty()) throw Refusal(Status::Conflict, fmt::format("the query '{}' has failed", name));
  deployment_.setPaused(name, paused);
  query.plan.paused = paused;
  publish(std::move(all));
}

void QueryHost::retireFailed() {
  const auto hasFailed = [](const auto& entry) { return !entry.second.failure.empty(); };
  if (std::ranges::none_of(overview().figures, hasFailed)) return;
  const std::scoped_lock change(changing_);
  const Overview now = overview();
  HostedQueries all = *now.queries;
  for (HostedQuery& query : all) {
    if (!query.failure.empty() || now.failureOf(query).empty()) continue;
    query.failure = now.failureOf(query);
    deployment_.retire(query.name());
    query.nodes.clear();
    reportFailure(query);
    const std::scoped_lock lock(mutex_);
    queries_ = std::make_shared<const HostedQueries>(all);
  }
}

// A removal waits for all that is under way, which a stalled sink or a runaway join may never finish.
void QueryHost::abandonSlowLeavers(const Overview& now) {
  std::map<NodeId, std::set<std::string>> users;
  for (const HostedQuery& query : *now.queries) {
    for (const RunningNode& each : query.nodes) users[each.id].insert(query.name());
  }
  const std::scoped_lock lock(mutex_);
  for (const HostedQuery& query : *now.queries) {
    const auto leaver = leaving_.lower_bound(query.name());
    const bool isSlow = leaving_.contains(query.name()) && steadyNow() - leaver->second > kRemovalGrace;
    const std::string failure = now.failureOf(query);
    if (failure.empty() && !isSlow) continue;
    for (const auto& [id, node] : query.nodes) {
      if (!node->source && users[id].size() == 1)
        deployment_.graph().abandon(id, failure.empty() ? "it was given up so that it could be removed" : failure);
    }
  }
}

void QueryHost::watchUntilStopped() {
  LatencySampler sampler;
  while (!awaitStop(kSecond)) {
    const std::vector<NodeStatistics> figures = deployment_.graph().statistics();
    latency_->append(sampler.sample(figures), false);
    abandonSlowLeavers(overview());
    const std::scoped_lock lock(mutex_);
    rates_.sample(figures);
  }
}

void QueryHost::finish() {
  retirer_.join();
  // A failed node would prevent the last checkpoint.
  retireFailed();
  deployment_.finish();
}

}  // namespace nostos
