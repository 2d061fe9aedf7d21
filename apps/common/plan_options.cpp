#include "apps/common/plan_options.h"

#include <filesystem>
#include <set>

#include "apps/common/messages.h"
#include "nostos/text.h"

namespace nostos {
namespace {

std::map<std::string, std::string> definesOf(const PlanOptions& options) {
  std::map<std::string, std::string> defines;
  for (const std::string& define : options.defines) {
    const std::size_t equals = define.find('=');
    if (equals == 0 || define.empty()) throw UsageError(fmt::format("-D needs NAME=VALUE, not '{}'", define));
    defines[define.substr(0, equals)] = equals == std::string::npos ? "" : define.substr(equals + 1);
  }
  return defines;
}

/// A folder stands for its scripts, in the order of their names. What editors leave beside them is no script.
std::set<std::string> scriptsAt(const std::string& path) {
  if (path == "-" || !std::filesystem::is_directory(path)) return {path};
  std::set<std::string> paths;
  for (const auto& entry : std::filesystem::directory_iterator(path)) {
    const std::filesystem::path& file = entry.path();
    if ((file.extension() == ".sql" || file.extension() == ".pql") && !file.filename().string().starts_with('.'))
      paths.insert(file);
  }
  if (paths.empty()) throw UsageError(fmt::format("the folder {} has no .sql or .pql file", path));
  return paths;
}

std::vector<ScriptFile> scriptFiles(const PlanOptions& options) {
  if (options.sql) {
    const bool isPath =
        *options.sql == "-" || (options.sql->ends_with(".sql") && options.sql->find('\n') == std::string::npos);
    return {isPath ? readScriptFile(*options.sql) : ScriptFile{"<sql>", *options.sql}};
  }
  std::vector<ScriptFile> files;
  for (const std::string& given : options.files) {
    for (const std::string& path : scriptsAt(given)) files.push_back(readScriptFile(path));
  }
  return files;
}

}  // namespace

EngineOptions engineOptionsOf(const PlanOptions& options) {
  const std::optional<Duration> every = parseDuration(options.checkpointEvery, kSecond);
  if (!every)
    throw UsageError(
        fmt::format("--checkpoint-every needs a duration such as 10s or 200ms, not '{}'", options.checkpointEvery));
  const auto tellLine = [](const std::string& line) { tell("{}\n", line); };
  return {.threads = options.threads,
          .batchRows = options.batchRows,
          .memoryLimit = options.memoryLimit,
          .speed = options.speed,
          .acceptsLaterQueries = false,
          .stateDirectory = options.stateDirectory,
          .checkpointEvery = std::chrono::nanoseconds(*every),
          .onMessage = tellLine,
          .onNotice = tellLine,
          .recordDirectory = options.recordDirectory,
          .replayDirectory = options.replayDirectory,
          .style = options.style};
}

Query queryOf(const PlanOptions& options, std::vector<ScriptFile> files) {
  return {.outputs = options.outputs,
          .defines = definesOf(options),
          .files = files.empty() ? scriptFiles(options) : std::move(files),
          .sql = options.sql.has_value(),
          .final = options.final};
}

}  // namespace nostos
