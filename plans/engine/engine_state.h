// What is behind an Engine. engine.cpp runs it, engine_queries.cpp changes its queries, and engine_failures.cpp takes
// out those that fail.
#pragma once

#include "nostos/engine.h"
#include "plans/engine/deployment.h"
#include "plans/engine/query_registry.h"

namespace nostos {

struct Engine::State {
  /// The query under which every INPUT runs, with a name that no host gives.
  static inline const std::string kInputs{"\0", 1};

  explicit State(EngineOptions given);
  ~State();

  /// For a change. Throws UsageError in a callback, which the change would wait for.
  std::unique_lock<std::mutex> lock(const char* member);
  std::shared_ptr<const QueryRegistry> registry() const;
  void publish(QueryRegistry next);

  // These need the lock.

  void start();
  NamedInput input(const std::string& lowerCaseName);
  void add(PreparedQuery query, std::shared_ptr<const Query> text);
  std::vector<std::string> replace(std::vector<PreparedQuery> queries, std::vector<std::shared_ptr<const Query>> texts);
  void setPaused(const std::string& query, bool paused);

  PreparedQuery prepare(const Query& query, const std::vector<PreparedQuery>& edited);
  /// Gives the results to `onRows`, without which they must have another use.
  void deliver(PreparedQuery& prepared, const Query& query);
  void checkFilesOf(const PreparedQuery& query, const QueryRegistry& others);
  void report(const PreparedQuery& query) const;

  /// These do nothing unless failures are confined.
  void retireFailed();
  void abandonFailed();
  void abandon(const QueryStatus& query, const std::string& cause);
  void finish();

  EngineOptions options;
  std::mutex mutex;
  std::atomic<bool> started = false;
  std::size_t unnamed = 0;
  Deployment deployment;

 private:
  void tellFailures();

  mutable std::mutex publishedMutex_;
  std::shared_ptr<const QueryRegistry> published_ = std::make_shared<const QueryRegistry>();
  /// Names and causes that `onFailure` has yet to hear of. It is not called under the lock.
  std::vector<std::pair<std::string, std::string>> untold_;
  /// Retiring a query waits for a barrier, which only abandoning it may let pass. So each has a thread.
  std::thread retirer_;
  std::thread abandoner_;
};

}  // namespace nostos
