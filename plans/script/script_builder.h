// The names in scope while a script is read, and the limits on the size of its plan.
#pragma once

#include <absl/container/flat_hash_map.h>

#include <optional>
#include <string>

#include "plans/script/script.h"

namespace nostos {

/// What a query language's parser calls to build a Script.
class ScriptBuilder {
 public:
  ScriptBuilder(const ScriptOptions& options, const Catalogue& catalogue);

  const Catalogue& catalogue() const { return catalogue_; }

  void beginQuery(ScriptQuery query) { script_.queries.push_back(std::move(query)); }
  /// A named stream, or one of the other ports of its operator.
  Stream read(const std::string& name, std::size_t port, const Place& place);
  Stream bind(Call call, std::size_t port);
  void declare(const std::string& name, const Place& place, const Stream& stream, bool isView);

  Script finish() { return std::move(script_); }

 private:
  struct Name {
    Stream stream;
    /// Unset for a stream that was known before the script.
    std::optional<std::size_t> declaration;
  };

  std::size_t depthOf(const PlanNodePtr& node);
  void countColumns(const Stream& stream, const Place& place);

  const Catalogue& catalogue_;
  Script script_;
  /// By lower-case name. A source's own name counts where no stream has it.
  std::map<std::string, Name> streams_;
  std::map<std::string, Name> sources_;
  absl::flat_hash_map<PlanNodePtr, std::size_t> depths_;
  std::size_t operators_ = 0;
  std::size_t columns_ = 0;
};

}  // namespace nostos
