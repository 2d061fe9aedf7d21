// What the command line says about a plan, and the commands that take one.
#pragma once

#include <optional>
#include <string>
#include <vector>

#include "connectors/endpoints.h"
#include "nostos/catalogue.h"

namespace nostos {

struct DeploymentSettings;
struct QueryPlan;
struct RunResult;

struct PlanOptions {
  std::vector<std::string> files;
  /// The text that `nostos sql` runs in place of files.
  std::optional<std::string> sql;
  /// Each is NAME=VALUE.
  std::vector<std::string> defines;
  std::vector<std::string> outputs;
  bool noOptimize = false;

  std::size_t threads = 0;
  std::size_t batchRows = 8192;
  std::size_t memoryLimit = 0;
  double speed = 0;
  std::string stateDirectory;
  std::string checkpointEvery = "10s";
  std::string recordDirectory;
  std::string replayDirectory;

  std::string outputDirectory;
  std::optional<ResultFormat> format;
  TextStyle style;
  std::string statisticsFile;
  std::string reportFile;
  std::string layoutFile;
};

/// With INPUT, so that a plan for an embedding program can be checked and explained.
Catalogue commandCatalogue();

std::map<std::string, std::string> definesOf(const PlanOptions& options);
DeploymentSettings deploymentSettingsOf(const PlanOptions& options);

/// Compiles the files, with sinks for the results. It opens no sink.
QueryPlan loadPlan(const PlanOptions& options);
/// The same for files that have been read.
QueryPlan loadPlan(const std::vector<ScriptFile>& files, const PlanOptions& options);

/// Runs a plan until it ends or is stopped, with a progress line and the files of --stats and --report.
RunResult execute(QueryPlan plan, const PlanOptions& options);

void benchPlan(const PlanOptions& options);
void runPlan(const PlanOptions& options);
void checkPlan(const PlanOptions& options);
void printAsPql(const PlanOptions& options);
void explainPlan(const PlanOptions& options, bool asGraphviz);

}  // namespace nostos
