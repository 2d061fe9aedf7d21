// The commands that take a plan.
#pragma once

#include "apps/common/plan_options.h"
#include "apps/common/run_report.h"

namespace nostos {

/// The plan with sinks for its results. It opens no sink. The files, if given, stand in for those of the options.
PreparedQuery loadPlan(const Engine& engine, const PlanOptions& options, std::vector<ScriptFile> files = {});
/// For the commands that only look at a plan.
Engine idleEngine();

enum class Results : std::uint8_t { Written, Discarded };

/// Runs a plan until it ends or is stopped, with a progress line and the files of --stats and --report.
RunResult execute(const PlanOptions& options, Results results);
void writeStatisticsFile(const std::string& path, const RunFigures& figures, double seconds);

void benchPlan(const PlanOptions& options);
void runPlan(const PlanOptions& options);
void checkPlan(const PlanOptions& options);
void printAsPql(const PlanOptions& options);
void explainPlan(const PlanOptions& options, bool asGraphviz);

}  // namespace nostos
