// The names in scope while a script is read, and the limits on the size of its plan.
#pragma once

#include <absl/container/flat_hash_map.h>

#include <map>
#include <optional>
#include <string>

#include "connectors/inference/doubtful_columns.h"
#include "plans/script/script.h"

namespace nostos {

/// Each join of a stream with itself doubles the columns.
inline constexpr std::size_t kMostColumns = 10'000;

/// What a query language's parser calls to build a Script.
class ScriptBuilder {
 public:
  ScriptBuilder(const ScriptOptions& options, const Catalogue& catalogue);

  bool wantsFinal() const { return final_; }
  /// For the sources of the statement at hand, which may ask for final results by itself.
  bool keepsReleasedForms() const { return keepsReleasedForms_; }
  void setStatementFinal(bool isFinal) { statementIsFinal_ = isFinal; }
  const Catalogue& catalogue() const { return catalogue_; }

  void beginQuery(ScriptQuery query) { script_.queries.push_back(std::move(query)); }
  const ScriptQuery& query() const { return script_.queries.back(); }
  bool knows(const std::string& name) const;
  std::vector<std::string> streamNames() const;
  /// For a result that has none: the name that it had before, or `wanted` if that is free, or result, result2 and so
  /// on.
  std::string nameResult(const std::string& wanted);
  /// A named stream, or one of the other ports of its operator.
  Stream read(const std::string& name, std::size_t port, const Place& place);
  Stream bind(Call call, std::size_t port);
  /// Without the rows that later input revises.
  Stream finalRowsOf(const Stream& stream, const Place& place, const std::string& statement);
  void declare(const std::string& name, const Place& place, const Stream& stream, bool isView);
  /// These two count against the limits what does not pass through `read` and `bind`, or not at once.
  void countTerms(std::size_t terms, const Place& place);
  void countColumns(const Stream& stream, const Place& place);
  void warn(const Place& place, const std::string& text);

  const std::vector<DoubtfulColumn>& doubtfulColumns() const { return doubtfulColumns_; }
  Script finish();

  /// The value of `$name`.
  const Value& parameter(const std::string& name, const Place& place) const;

  /// For Call::isMentioned.
  std::function<bool(const std::string&)> isMentioned;

 private:
  /// A stream that was known before the script, or one of its declarations.
  struct Name {
    Stream known{};
    std::optional<std::size_t> declaration{};
  };

  const Stream& streamOf(const Name& name) const;
  std::size_t depthOf(const PlanNodePtr& node);

  const Catalogue& catalogue_;
  std::map<std::string, Value> parameters_;
  bool final_;
  bool keepsReleasedForms_;
  bool statementIsFinal_ = false;
  std::vector<std::string> earlierResultNames_;
  Script script_;
  /// By lower-case name. A source's own name counts where no stream has it.
  std::map<std::string, Name> streams_;
  std::map<std::string, Name> sources_;
  absl::flat_hash_map<PlanNodePtr, std::size_t> depths_;
  std::vector<DoubtfulColumn> doubtfulColumns_;
  std::size_t operators_ = 0;
  std::size_t columns_ = 0;
  std::size_t terms_ = 0;
  std::size_t unnamed_ = 1;
};

}  // namespace nostos
