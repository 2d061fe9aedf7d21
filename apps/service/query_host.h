// The queries of a service: it adds, replaces and removes them while rows flow, and stores them for the next start.
#pragma once

#include <mutex>

#include "apps/service/overview.h"

namespace nostos {

/// Any thread may call it. Changes throw ChangeRefused, or what planning throws. Looking never waits for a change.
class QueryHost {
 public:
  /// Starts the plan files, and the queries that the state directory holds. No query may overwrite the `files`.
  QueryHost(PlanOptions options, Sandbox sandbox, std::vector<FileUse> files);

  Engine& engine() { return engine_; }
  const PlanOptions& options() const { return options_; }
  const Sandbox& sandbox() const { return sandbox_; }
  HostedQueries queries() const;
  Overview overview() const;

  /// As if it replaced the query of the same name.
  HostedQuery check(Submission submission) const;
  /// Returns the query's name.
  std::string add(const Submission& submission);
  void replace(Submission submission);
  void remove(const std::string& name);
  /// Reads the plan files again. Returns the operators that start afresh.
  std::vector<std::string> reload();
  void setPaused(const std::string& name, bool paused);
  /// The queries whose removal has been waiting for longer than that.
  std::vector<std::string> slowLeavers(std::chrono::nanoseconds patience) const;

 private:
  void launch(CompiledQuery query, const std::set<std::string>& paused, HostedQueries& all);
  CompiledQuery compile(const Submission& submission, const HostedQueries& all,
                        const std::vector<PreparedQuery>& edited = {}) const;
  /// Refuses while a stalled sink would keep the change waiting.
  std::unique_lock<std::timed_mutex> beginChange(const std::string& leaving = {});
  /// Stores `next`, and has the engine make the change. If either fails, both stay as they were.
  void commit(HostedQueries next, const std::function<void()>& change);
  void checkpointAfterChange();

  PlanOptions options_;
  Sandbox sandbox_;
  Engine engine_;
  QueryCompiler compiler_;

  std::timed_mutex changing_;
  mutable std::mutex mutex_;
  HostedQueries queries_;
  std::multimap<std::string, std::chrono::steady_clock::time_point> leaving_;
};

}  // namespace nostos
