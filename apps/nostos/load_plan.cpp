// From the command line to a logical plan, and the commands that stop there.
#include <fmt/format.h>
#include <unistd.h>

#include <algorithm>

#include "apps/common/messages.h"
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

bool anyLive(const std::vector<Stream>& results) {
  std::vector<PlanNodePtr> roots;
  roots.reserve(results.size());
  for (const Stream& result : results) roots.push_back(result.node);
  return std::ranges::any_of(nodesInOrder(roots), [](const PlanNodePtr& node) { return isLiveSource(*node); });
}

}  // namespace

Engine idleEngine() { return Engine({.threads = 1}); }

PreparedQuery loadPlan(const Engine& engine, const PlanOptions& options, std::vector<ScriptFile> files) {
  PreparedQuery plan = engine.prepare(queryOf(options, std::move(files)));
  // Checkpoints know the command's one query by the empty name, whatever #QNAME says.
  plan.name.clear();
  for (const std::string& warning : plan.warnings) tell("warning: {}\n", warning);
  if (options.noOptimize) plan.rewrite = plan.share = false;
  if (plan.results.empty()) return plan;
  plan.write(plan.results, {options.outputDirectory, formatFor(options, plan.results.size()), options.style,
                            options.speed > 0 || anyLive(plan.results)});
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
