// The commands that take a plan.
#pragma once

#include "apps/common/plan_options.h"
#include "apps/common/run_report.h"
#include "apps/nostos/incidents.h"

namespace nostos {

/// The plan with sinks for its results. It opens no sink. The files, if given, stand in for those of the options.
PreparedQuery loadPlan(const Engine& engine, const PlanOptions& options, std::vector<ScriptFile> files = {});
/// For the commands that only look at a plan.
Engine idleEngine();

using PlanLoader = std::function<PreparedQuery(const Engine&)>;

/// Runs a plan until it ends or is stopped, with a progress line and the files of --stats and --report. SIGHUP has it
/// loaded again. The `incidents`, if any, are for --stats.
RunResult execute(const PlanOptions& options, const PlanLoader& load, const Incidents& incidents = {});
void writeStatisticsFile(const std::string& path, const RunResult& run, const std::vector<AlertTotals>& alerts);

void sweepPlan(const PlanOptions& options);
/// The files of the options are tests, folders of tests, and rules. Returns whether all have passed.
bool testRules(PlanOptions options);
void benchPlan(const PlanOptions& options);
void runPlan(const PlanOptions& options);
void checkPlan(const PlanOptions& options);
void printAsPql(const PlanOptions& options);
void explainPlan(const PlanOptions& options, bool asGraphviz);

}  // namespace nostos
