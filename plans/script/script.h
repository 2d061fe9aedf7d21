// From the text of scripts to named logical streams.
#pragma once

#include <functional>
#include <map>
#include <string>
#include <vector>

#include "nostos/query.h"

namespace nostos {

struct Script {
  /// In the order written. A later query may declare a name again, and then the later declaration is the one in scope.
  std::vector<Declaration> declarations;
  /// The right side of each declaration, without its columns.
  std::vector<Stream> definitions;
  std::vector<ScriptQuery> queries;
  /// About what is valid but may not be what was meant.
  std::vector<std::string> warnings{};
  /// The names that were given to results without one.
  std::vector<std::string> resultNames{};
};

struct ScriptOptions {
  /// These win over #DEFINE.
  std::map<std::string, std::string> defines;
  /// Named streams that are in scope from the start, such as those of a running engine.
  std::vector<Stream> known;
  /// If set, gives the path to read for an #INCLUDE, or throws a PlanError to refuse it.
  std::function<std::string(const std::string& path, const Place& place)> locateInclude{};
  /// As if the script began with #PARSER SQL.
  bool startsInSql = false;
  /// As if it began with #QNAME.
  std::string queryName{};
  /// For the results without a name, in order.
  std::vector<std::string> resultNames{};
  /// Drops the rows that later input revises, as if each query ended in EMIT FINAL.
  bool final = false;
  std::map<std::string, Value> parameters{};
  /// The state goes back to release 0.1, so the operators must be laid out as they were then.
  bool keepsReleasedForms = false;
};

/// Reads the files as one script. Throws PlanError, or what a source throws when it looks at a header.
Script compileScript(const std::vector<ScriptFile>& files, const ScriptOptions& options, const Catalogue& catalogue);
/// The same script as plain PQL, without SQL, defines, loops and includes.
std::string scriptAsPql(const std::vector<ScriptFile>& files, const ScriptOptions& options, const Catalogue& catalogue);

}  // namespace nostos
