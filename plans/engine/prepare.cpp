#include "plans/engine/prepare.h"

#include <algorithm>

#include "nostos/text.h"
#include "plans/engine/callback_sink.h"
#include "plans/engine/known_paths.h"
#include "plans/script/script.h"

namespace nostos {
namespace {

Catalogue catalogueFor(const Query& query, const Surroundings& surroundings) {
  Catalogue catalogue = surroundings.catalogue;
  catalogue.setPolicy([&](const OperatorSpec& spec, Call& call) {
    call.recall = surroundings.recall;
    call.resumedFormat = surroundings.resumedFormat;
    if (const Catalogue::Policy& own = surroundings.catalogue.policy()) own(spec, call);
    if (query.policy.onCall) query.policy.onCall(spec, call);
    respellKnownPaths(spec, call);
  });
  return catalogue;
}

std::vector<ScriptFile> scriptFilesOf(const Query& query) {
  return query.files.empty() ? std::vector<ScriptFile>{{query.path, query.plan}} : query.files;
}

ScriptOptions scriptOptionsOf(const Query& query, const Surroundings& surroundings) {
  return {.defines = query.defines,
          .known = surroundings.known,
          .locateInclude = query.policy.locateInclude,
          .startsInSql = query.sql,
          .queryName = query.namesResults ? query.name : "",
          .resultNames = query.resultNames,
          .final = query.final,
          .parameters = query.parameters,
          .keepsReleasedForms = surroundings.keepsReleasedForms};
}

std::vector<Stream> chosenResults(const PreparedQuery& query, const std::vector<std::string>& names) {
  std::vector<Stream> results;
  for (const Declaration& declaration : query.declarations) {
    if (names.empty() && declaration.isResult()) results.push_back(declaration.stream);
  }
  for (const std::string& name : names) {
    const auto isIt = [&](const Stream& stream) { return sameName(stream.name, name); };
    if (std::ranges::none_of(results, isIt)) results.push_back(query.stream(name));
  }
  return results;
}

}  // namespace

PreparedQuery prepareQuery(const Query& query, const Surroundings& surroundings) {
  PreparedQuery prepared{query.name};
  for (const ScriptFile& file : query.files) {
    if (file.path != "-") prepared.files.push_back({FileUse::Kind::Read, file.path, "the plan"});
  }
  ScriptOptions options = scriptOptionsOf(query, surroundings);
  options.locateInclude = [&](const std::string& path, const Place& place) {
    std::string located = query.policy.locateInclude ? query.policy.locateInclude(path, place) : path;
    prepared.files.push_back({FileUse::Kind::Read, located, "the plan", place});
    return located;
  };
  Script script = compileScript(scriptFilesOf(query), options, catalogueFor(query, surroundings));

  prepared.declarations = std::move(script.declarations);
  prepared.parts = std::move(script.queries);
  prepared.resultNames = std::move(script.resultNames);
  prepared.warnings = std::move(script.warnings);
  prepared.results = chosenResults(prepared, query.outputs);
  for (const Declaration& declaration : prepared.declarations) {
    if (declaration.isSink()) prepared.sinks.push_back(declaration.stream.node);
  }
  for (const ScriptQuery& part : prepared.parts) {
    if (prepared.name.empty()) prepared.name = part.name;
    prepared.rewrite = prepared.rewrite && part.rewrite;
    prepared.share = prepared.share && part.share;
  }
  return prepared;
}

std::string queryAsPql(const Query& query, const Surroundings& surroundings) {
  return scriptAsPql(scriptFilesOf(query), scriptOptionsOf(query, surroundings), catalogueFor(query, surroundings));
}

void deliverResults(PreparedQuery& prepared, const Query& query, const void* owner) {
  const auto callback = std::make_shared<const std::function<void(const Rows&)>>(query.onRows);
  for (const Stream& result : prepared.results) {
    prepared.sinks.push_back(
        std::make_shared<const PlanNode>(callbackSink(result, prepared.name, callback, query.intervals, owner)));
  }
}

Roots allOf(const PreparedQuery& query) {
  Roots roots;
  for (const Declaration& declaration : query.declarations) roots.push_back(declaration.stream.node);
  roots.insert(roots.end(), query.sinks.begin(), query.sinks.end());
  return roots;
}

std::vector<FileUse> filesOf(const PreparedQuery& query) {
  std::vector<FileUse> files;
  for (const PlanNodePtr& node : nodesInOrder(allOf(query))) {
    // A host may have taken a sink of the script away.
    if (!node->sink || std::ranges::count(query.sinks, node) > 0)
      files.insert(files.end(), node->files.begin(), node->files.end());
  }
  files.insert(files.end(), query.files.begin(), query.files.end());
  return files;
}

QueryPlan queryPlanOf(const PreparedQuery& query) {
  QueryPlan plan{query.name, query.sinks, {query.rewrite, query.share}, query.paused, query.secondary};
  for (const PlanNodePtr& node : nodesInOrder(allOf(query))) {
    if (node->clock) plan.clocks.push_back(node);
  }
  return plan;
}

}  // namespace nostos
