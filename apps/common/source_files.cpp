#include "apps/common/source_files.h"

#include <fmt/format.h>

#include <algorithm>

#include "nostos/options.h"
#include "nostos/text.h"

namespace nostos {
namespace {

struct SourceFile {
  const char* flag;
  const char* setting;
  std::string source;
  std::string path;
  bool isTaken = false;
};

std::vector<SourceFile> sourceFilesOf(const PlanOptions& options) {
  std::vector<SourceFile> files;
  const auto add = [&](const char* flag, const char* setting, const std::string& given) {
    const std::size_t equals = given.find('=');
    if (equals == 0 || equals == std::string::npos || given.ends_with('='))
      throw UsageError(fmt::format("{} needs NAME=FILE, with the name of a source, not '{}'", flag, given));
    const std::string name = given.substr(0, equals);
    if (std::ranges::any_of(files,
                            [&](const SourceFile& file) { return file.flag == flag && sameName(file.source, name); }))
      throw UsageError(fmt::format("{} names '{}' twice; for several files give a folder or a pattern", flag, name));
    files.push_back({flag, setting, name, given.substr(equals + 1)});
  };
  for (const std::string& given : options.inputs) add("--input", "standIn", given);
  for (const std::string& given : options.histories) add("--warm", "warm", given);
  return files;
}

void giveFile(const SourceFile& file, Call& call) {
  if (call.kind == "INPUT") {
    // It is bound again, as this.
    call.kind = "ACCESS";
    supplySetting(call, "transport", "File");
    supplySetting(call, "protocol", "CSV");
    return supplySetting(call, "filename", file.path);
  }
  std::erase_if(call.arguments, [&](const Argument& argument) { return argument.name == file.setting; });
  supplySetting(call, file.setting, file.path);
}

}  // namespace

void supplySetting(Call& call, const std::string& name, const std::string& value) {
  if (const Options given(call); !given.isGiven(name))
    call.arguments.push_back({name, call.place, given.literal(value)});
}

PreparedQuery prepareWithFiles(const Engine& engine, Query query, const PlanOptions& options,
                               const std::vector<PreparedQuery>& edited) {
  std::vector<SourceFile> files = sourceFilesOf(options);
  std::vector<std::string> sources;
  query.policy.onCall = [&, own = query.policy.onCall](const OperatorSpec& spec, Call& call) {
    if (own) own(spec, call);
    if (files.empty() || (spec.name != "ACCESS" && spec.name != "CSVFILESOURCE" && spec.name != "INPUT")) return;
    const bool isNamed = Options(call).isGiven("source");
    const std::string name = sources.emplace_back(Options(call).text("source", call.statementName));
    for (SourceFile& file : files) {
      // In SQL, a file in FROM has a name of its own within a statement that is no source.
      const bool isItsStatement = isNamed && call.find("infer") == nullptr && sameName(file.source, call.statementName);
      if (!sameName(file.source, name) && !isItsStatement) continue;
      file.isTaken = true;
      giveFile(file, call);
    }
  };
  PreparedQuery plan = engine.prepare(query, edited);
  for (const SourceFile& file : files) {
    if (!file.isTaken) throw UsageError(fmt::format("{}: {}", file.flag, unknownName("source", file.source, sources)));
  }
  return plan;
}

bool anyLive(const std::vector<PlanNodePtr>& roots) {
  return std::ranges::any_of(nodesInOrder(roots), [](const PlanNodePtr& node) { return isLiveSource(*node); });
}

}  // namespace nostos
