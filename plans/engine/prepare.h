// The one way from the text of a query to its plan.
#pragma once

#include "nostos/query.h"
#include "plans/engine/plan_change.h"

namespace nostos {

/// What a script is read against.
struct Surroundings {
  const Catalogue& catalogue;
  /// The streams in scope. Of two with one name, the later counts.
  std::vector<Stream> known{};
  /// See Call::recall.
  std::function<std::optional<std::string>(const std::string& key)> recall{};
  std::uint32_t resumedFormat = 0;
  bool keepsReleasedForms = false;
};

/// Without sinks for `onRows`.
PreparedQuery prepareQuery(const Query& query, const Surroundings& surroundings);
std::string queryAsPql(const Query& query, const Surroundings& surroundings);
/// Adds a sink for each result. `owner` is the engine.
void deliverResults(PreparedQuery& prepared, const Query& query, const void* owner);

/// Its sinks and all its declarations, also those that do not run.
Roots allOf(const PreparedQuery& query);
std::vector<FileUse> filesOf(const PreparedQuery& query);
QueryPlan queryPlanOf(const PreparedQuery& query);

}  // namespace nostos
