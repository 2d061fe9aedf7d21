// The queries of an engine and the names that they give. It is a value: the engine publishes a new one at each change,
// so that looking never waits for a barrier.
#pragma once

#include "plans/engine/prepare.h"

namespace nostos {

class QueryRegistry {
 public:
  struct Entry {
    std::shared_ptr<const PreparedQuery> plan;
    /// Null if the host prepared it, so that the engine cannot do that again.
    std::shared_ptr<const Query> text;
    QueryStatus status;
  };

  const std::vector<Entry>& entries() const { return entries_; }
  /// By lower-case name.
  const std::map<std::string, PlanNodePtr>& inputs() const { return inputs_; }
  const Entry* find(const std::string& name) const;
  /// These throw UsageError for an unknown name.
  const Entry& require(const std::string& name) const;
  QueryStatus& statusOf(const std::string& name);
  /// Each after those that it reads.
  std::vector<const Entry*> readersOf(const std::string& name) const;

  /// The streams that a query of this name may read, were the `edited` to replace theirs.
  std::vector<Stream> scopeFor(const std::string& name, const std::vector<PreparedQuery>& edited) const;

  /// Adds it, or puts it in the place of the query of its name. Returns the INPUTs that are new, and throws PlanError
  /// for one that is already declared in another way.
  Roots put(PreparedQuery query, std::shared_ptr<const Query> text);
  void remove(const std::string& name);

 private:
  struct Name {
    Stream stream;
    /// Unset for an INPUT, and for a view whose query has gone.
    std::optional<std::string> owner;
    bool stays;
  };

  Roots declareInputs(const PreparedQuery& query);
  std::set<std::string> queriesReadBy(const PreparedQuery& query) const;

  std::vector<Entry> entries_;
  /// In the order of their declarations.
  std::vector<std::shared_ptr<const Name>> names_;
  std::map<std::string, PlanNodePtr> inputs_;
};

}  // namespace nostos
