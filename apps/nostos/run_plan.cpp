#include <fmt/format.h>
#include <unistd.h>

#include <algorithm>

#include "apps/nostos/plan_options.h"
#include "apps/nostos/run_report.h"
#include "apps/nostos/stop_signals.h"
#include "apps/service/html_report.h"
#include "operators/catalogue/durations.h"
#include "plans/engine/deployment.h"
#include "plans/engine/push_source.h"

namespace nostos {
namespace {

constexpr Duration kProgressEvery = 200 * kMillisecond;

class Run {
 public:
  Run(const PlanOptions& options, HtmlReport* report)
      : options_(options),
        report_(report),
        threadLimit_(allowThreads(options.threads != 0 ? options.threads : availableCores())),
        deployment_(deploymentSettingsOf(options)) {
    signals_.watch([this] { deployment_.graph().stop(); });
  }
  ~Run() { signals_.unwatch(); }

  RunResult execute(const QueryPlan& plan) {
    deployment_.add({plan});
    showProgressUntilEnd();
    std::exception_ptr failure;
    std::string cause;
    try {
      deployment_.finish();
    } catch (const std::exception& error) {
      failure = std::current_exception();
      cause = error.what();
    }
    RunResult run{takeFigures(), seconds(), signals_.received()};
    if (!options_.statisticsFile.empty()) writeStatisticsFile(options_.statisticsFile, run.figures, run.seconds);
    if (report_ != nullptr) report_->write(run, cause);
    if (failure) std::rethrow_exception(failure);
    return run;
  }

 private:
  double seconds() const { return static_cast<double>(steadyNow() - began_) / kSecond; }

  RunFigures takeFigures() {
    RunFigures figures = deployment_.graph().statistics();
    std::erase_if(figures, [](const NodeStatistics& node) { return node.kind == kTapKind; });
    if (report_ != nullptr) report_->sampleLatency(figures);
    return figures;
  }

  void showProgressUntilEnd() {
    // Rows that go to the same terminal would tear the line, so it is drawn only until the first of them.
    const bool rowsOnTerminal = options_.outputDirectory.empty() && isatty(STDOUT_FILENO) != 0;
    bool drawing = isatty(STDERR_FILENO) != 0;
    while (!deployment_.graph().awaitEnd(drawing || report_ != nullptr ? kProgressEvery : kInfinity)) {
      const RunFigures figures = takeFigures();
      if (!drawing) continue;
      const auto hasWritten = [](const NodeStatistics& node) {
        return node.role == NodeStatistics::Role::Sink && node.rowsIn > 0;
      };
      drawing = !rowsOnTerminal || std::ranges::none_of(figures, hasWritten);
      // On a shared terminal the line goes below the cursor, so that a row does not land in it.
      const std::string line = progressLine(figures, seconds());
      if (drawing) fmt::print(stderr, fmt::runtime(rowsOnTerminal ? "\n\x1b[K{}\x1b[A\r" : "\r\x1b[K{}"), line);
      if (!drawing) fmt::print(stderr, "\x1b[J");
    }
    if (drawing) fmt::print(stderr, "\r\x1b[J");
  }

  const PlanOptions& options_;
  /// Null without --report.
  HtmlReport* report_;
  std::int64_t began_ = steadyNow();
  StopSignals signals_;
  std::shared_ptr<void> threadLimit_;
  Deployment deployment_;
};

}  // namespace

DeploymentSettings deploymentSettingsOf(const PlanOptions& options) {
  const std::optional<Duration> every = parseDuration(options.checkpointEvery, kSecond);
  if (!every)
    throw UsageError(
        fmt::format("--checkpoint-every needs a duration such as 10s or 200ms, not '{}'", options.checkpointEvery));
  DeploymentSettings settings{.speed = options.speed,
                              .style = options.style,
                              .stateDirectory = options.stateDirectory,
                              .checkpointEvery = *every,
                              .onMessage = [](const std::string& message) { fmt::print(stderr, "{}\n", message); }};
  // A log that can no longer be written is no reason to stop.
  settings.onNotice = [](const std::string& notice) { std::fputs((notice + '\n').c_str(), stderr); };
  settings.recordDirectory = options.recordDirectory;
  settings.replayDirectory = options.replayDirectory;
  settings.graph.threads = options.threads;
  settings.graph.batchRows = options.batchRows;
  settings.graph.memoryLimit = options.memoryLimit;
  return settings;
}

RunResult execute(QueryPlan plan, const PlanOptions& options) {
  if (plan.roots.empty())
    throw UsageError(
        "the plan has no result and no sink; name a stream with '=' or CREATE QUERY, or pick one with --output");
  for (const PlanNodePtr& node : nodesInOrder(plan.roots)) {
    if (isInput(*node))
      throw PlanError(
          node->place,
          "only a program that embeds Nostos can feed an INPUT; use ACCESS, or in SQL give a filename or a transport");
  }
  std::optional<HtmlReport> report;
  if (!options.reportFile.empty()) report.emplace(options, plan);
  return Run(options, report ? &*report : nullptr).execute(plan);
}

void runPlan(const PlanOptions& options) { fmt::print(stderr, "{}", summaryText(execute(loadPlan(options), options))); }

}  // namespace nostos
