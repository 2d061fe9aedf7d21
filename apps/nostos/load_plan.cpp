// From the command line to a logical plan, and the commands that stop there.
#include <fmt/format.h>
#include <unistd.h>

#include <algorithm>

#include "apps/common/messages.h"
#include "apps/common/source_files.h"
#include "apps/nostos/plans.h"

namespace nostos {
namespace {

ResultFormat formatFor(const PlanOptions& options, std::size_t results) {
  if (!options.outputDirectory.empty()) {
    if (options.format == ResultFormat::Table) throw UsageError("--output-dir writes csv or jsonl, not a table");
    return options.format.value_or(ResultFormat::Csv);
  }
  if (options.format) return *options.format;
  if (isatty(STDOUT_FILENO) != 0) return ResultFormat::Table;
  return results == 1 ? ResultFormat::Csv : ResultFormat::JsonLines;
}

bool isLive(const PreparedQuery& plan, bool withSinks) {
  std::vector<PlanNodePtr> roots = withSinks ? plan.sinks : std::vector<PlanNodePtr>();
  for (const Stream& result : plan.results) roots.push_back(result.node);
  return anyLive(roots);
}

}  // namespace

Engine idleEngine() { return Engine({.threads = 1}); }

PreparedQuery loadPlan(const Engine& engine, const PlanOptions& options, std::vector<ScriptFile> files) {
  PreparedQuery plan = prepareWithFiles(engine, queryOf(options, std::move(files)), options);
  // Checkpoints know the command's one query by the empty name, whatever #QNAME says.
  plan.name.clear();
  for (const std::string& warning : plan.warnings) tell("warning: {}\n", warning);
  if (options.noOptimize) plan.rewrite = plan.share = false;
  if (options.dryRun && !plan.sinks.empty()) {
    const bool showsResults = options.outputDirectory.empty();
    plan.dryRun(showsResults ? plan.results : std::vector<Stream>(), options.speed > 0 || isLive(plan, true));
    if (showsResults) return plan;
  }
  if (plan.results.empty()) return plan;
  plan.write(plan.results, {options.outputDirectory, formatFor(options, plan.results.size()), options.style,
                            options.speed > 0 || isLive(plan, false)});
  return plan;
}

void checkPlan(const PlanOptions& options) {
  const Engine engine = idleEngine();
  const PreparedQuery plan = loadPlan(engine, options);
  const std::vector<std::string> warnings = engine.check(plan);
  for (const std::string& warning : warnings) tell("{}\n", warning);
  fmt::print(
      "The plan is valid{}.\n",
      warnings.empty() ? "" : fmt::format(", with {} warning{}", warnings.size(), warnings.size() == 1 ? "" : "s"));
  for (const PlanNodePtr& sink : plan.sinks) {
    for (const Stream& input : sink->inputs) {
      std::vector<std::string> columns = columnHeaders(input.info.schema);
      for (std::size_t i = 0; i < columns.size(); ++i)
        columns[i] += fmt::format(" {}", typeName(input.info.schema[i].type));
      fmt::print("  {}: {}\n", input.name.empty() ? sink->label : input.name, fmt::join(columns, ", "));
    }
  }
}

void printAsPql(const PlanOptions& options) { fmt::print("{}", idleEngine().asPql(queryOf(options))); }

void explainPlan(const PlanOptions& options, bool asGraphviz) {
  fmt::print("{}", loadPlan(idleEngine(), options).explain(asGraphviz));
}

}  // namespace nostos
