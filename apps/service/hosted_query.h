// A query of the service, from its script to the nodes that run it.
#pragma once

#include <set>

#include "apps/service/recent_rows.h"
#include "connectors/sandbox.h"
#include "plans/engine/deployment.h"

namespace nostos {

struct PlanOptions;

/// A query as it is sent to the API.
struct Submission {
  std::string name;
  std::string plan;
  /// "pql" or "sql".
  std::string language = "pql";

  /// Its name in messages.
  std::string path() const { return "<plan>." + language; }
};

struct HostedQuery {
  /// Without the roots, once it runs.
  QueryPlan plan;
  /// Unset for a query from the command line.
  std::optional<Submission> submission;
  /// The names that it gives to later queries, and the queries whose names it reads.
  std::vector<Stream> declared;
  std::set<std::string> reads;
  std::vector<RecentRowsPtr> streams;
  std::vector<std::string> warnings;

  std::vector<RunningNode> nodes;
  /// Once it has failed, it has no nodes.
  std::string failure;

  const std::string& name() const { return plan.name; }
};

/// In the order in which they were added.
using HostedQueries = std::vector<HostedQuery>;

/// Null if there is none.
const HostedQuery* findQuery(const HostedQueries& queries, const std::string& name);
/// Throws a Refusal with the nearest name.
const HostedQuery& requireQuery(const HostedQueries& queries, const std::string& name);

/// The queries of the operator's own plan files. Those files, and what they include, become read-only in the sandbox.
HostedQueries compileOwnQueries(const PlanOptions& options, Sandbox& sandbox);
/// It may read the streams of the others, and takes a name that they lack if it has none. Throws PlanError.
HostedQuery compileSubmission(Submission submission, const HostedQueries& others, const Sandbox& sandbox, bool paced);

}  // namespace nostos
