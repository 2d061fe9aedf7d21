// A query of the service, from its script to the plan that the engine runs.
#pragma once

#include "apps/common/plan_options.h"
#include "apps/service/recent_rows.h"
#include "apps/service/sandbox.h"

namespace nostos {

/// A change that is not carried out, for another reason than its plan.
struct ChangeRefused : std::runtime_error {
  enum class Why : std::uint8_t { UnknownQuery, Conflict, Busy };

  ChangeRefused(Why kind, const std::string& reason) : std::runtime_error(reason), why(kind) {}

  Why why;
};

/// A query as it is sent to the API.
struct Submission {
  std::string name;
  std::string plan;
  /// "pql" or "sql".
  std::string language = "pql";
  /// See Query::resultNames.
  std::vector<std::string> resultNames{};
  /// It has replaced a query of the plan files, whose results go to --output-dir.
  bool writesResults = false;
};

struct HostedQuery {
  /// As the engine last gave it. A query that could not be planned has only a name and a failure.
  QueryStatus status;
  /// Unset for a query from the command line.
  std::optional<Submission> submission{};
  /// The names that it gives to later queries.
  std::vector<std::string> declared{};
  std::vector<RecentRowsPtr> streams{};
  std::vector<std::string> warnings{};
  bool isInEngine = true;
  /// For a query of the plan files that reads nothing live: a text that changes with its plan.
  std::string definition{};
  /// By the name of their stream.
  std::map<std::string, ShownStream::Alert> alerts{};

  const std::string& name() const { return status.name; }
};

/// In the order in which they were added.
using HostedQueries = std::vector<HostedQuery>;

/// Null if there is none.
const HostedQuery* findQuery(const HostedQueries& queries, const std::string& name);
/// Throws ChangeRefused with the nearest name.
const HostedQuery& requireQuery(const HostedQueries& queries, const std::string& name);

struct CompiledQuery {
  HostedQuery hosted;
  PreparedQuery plan;
};

/// What it asks of the engine, confined to a sandbox that must outlive the result.
Query textOf(const Submission& submission, const Sandbox& sandbox);

/// Plans queries so that every named stream which runs can be followed.
struct QueryCompiler {
  const Engine& engine;
  const PlanOptions& options;
  Sandbox& sandbox;

  /// The queries of the operator's own plan files. Those files, and what they include, become read-only in the sandbox.
  /// They are planned as if they replaced those that ran `before`.
  std::vector<CompiledQuery> ownQueries(const HostedQueries& before = {}) const;
  /// It may read the streams of the others, and takes a name that they lack if it has none. If one of them has its
  /// name, it is an edit, and the followers of that one's streams stay where they fit. Throws PlanError.
  CompiledQuery submitted(Submission submission, const HostedQueries& all,
                          const std::vector<PreparedQuery>& edited = {}) const;
};

}  // namespace nostos
