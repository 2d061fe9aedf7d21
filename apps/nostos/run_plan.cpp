#include <fmt/format.h>
#include <unistd.h>

#include <algorithm>

#include "apps/common/messages.h"
#include "apps/common/source_files.h"
#include "apps/common/stop_signals.h"
#include "apps/nostos/plans.h"
#include "apps/service/html_report.h"

namespace nostos {
namespace {

using Clock = std::chrono::steady_clock;

constexpr std::chrono::nanoseconds kProgressEvery = std::chrono::milliseconds(200);

PlanNodePtr inputAmong(const std::vector<PlanNodePtr>& roots) {
  const std::vector<PlanNodePtr> nodes = nodesInOrder(roots);
  const auto found = std::ranges::find(nodes, "INPUT", &PlanNode::kind);
  return found == nodes.end() ? nullptr : *found;
}

void checkCanRun(PreparedQuery& plan) {
  if (plan.sinks.empty())
    throw UsageError(
        "the plan has no result and no sink; name a stream with '=' or CREATE QUERY, or pick one with --output");
  if (const PlanNodePtr input = inputAmong(plan.sinks)) throw PlanError(input->place, kInputNeedsHost);
  // An INPUT runs even without a reader, and would never end.
  std::erase_if(plan.declarations, [](const Declaration& each) { return inputAmong({each.stream.node}) != nullptr; });
}

void addFilesOfFlags(PreparedQuery& plan, const PlanOptions& options) {
  const auto add = [&](FileUse::Kind kind, const std::string& path, const char* title) {
    if (!path.empty() && path != "-") plan.files.push_back({kind, path, title});
  };
  add(FileUse::Kind::Read, options.layoutFile, "the layout");
  if (options.outputDirectory.empty() && !plan.results.empty())
    add(FileUse::Kind::Written, "/dev/stdout", "standard output");
  add(FileUse::Kind::Written, options.statisticsFile, "--stats");
  add(FileUse::Kind::Written, options.reportFile, "the report");
}

class Run {
 public:
  Run(const PlanOptions& options, const PlanLoader& load)
      : options_(options),
        load_(load),
        threadLimit_(Engine::allowThreads(options.threads)),
        engine_(engineOptionsOf(options)) {}
  ~Run() { signals_.unwatch(); }

  RunResult execute(const Incidents& incidents) {
    PreparedQuery plan = checkedPlan();
    isLive_ = options_.speed > 0 || anyLive(plan.sinks);
    if (!options_.reportFile.empty()) report_.emplace(options_, plan);
    began_ = Clock::now();
    engine_.addPrepared(std::move(plan));
    signals_.watch([this] { engine_.requestStop(); });
    engine_.start();
    attendUntilEnd();
    std::exception_ptr failure;
    std::string cause;
    try {
      engine_.wait();
    } catch (const std::exception& error) {
      failure = std::current_exception();
      cause = error.what();
    }
    RunResult run{takeFigures(), seconds(), signals_.received()};
    if (!options_.statisticsFile.empty())
      writeStatisticsFile(options_.statisticsFile, run, incidents.totals(run.figures));
    if (report_) report_->write(run, cause);
    if (failure) std::rethrow_exception(failure);
    return run;
  }

 private:
  PreparedQuery checkedPlan() {
    PreparedQuery plan = load_(engine_);
    addFilesOfFlags(plan, options_);
    engine_.check(plan);
    checkCanRun(plan);
    return plan;
  }

  std::vector<std::string> reload() {
    if (!isLive_ || !options_.sweeps.empty() || !options_.replayDirectory.empty())
      throw UsageError("a run over files keeps its plan to the end");
    if (report_ || !options_.recordDirectory.empty()) throw UsageError("--report and --record keep to one plan");
    if (options_.sql == "-" || std::ranges::count(options_.files, "-") > 0)
      throw UsageError("standard input cannot be read again");
    std::vector<std::string> fresh = engine_.replacePrepared({checkedPlan()});
    try {
      if (!options_.stateDirectory.empty()) engine_.checkpoint();
    } catch (const IoError& error) {
      tell("warning: {}\n", error.what());
    }
    return fresh;
  }

  double seconds() const { return std::chrono::duration<double>(Clock::now() - began_).count(); }

  RunFigures takeFigures() {
    RunFigures figures = engine_.statistics();
    std::erase_if(figures, [](const NodeStatistics& node) { return node.kind == Tap::kKind; });
    if (report_) report_->sampleLatency(figures);
    return figures;
  }

  void attendUntilEnd() {
    // Rows that go to the same terminal would tear the line, so it is drawn only until the first of them.
    const bool rowsOnTerminal = options_.outputDirectory.empty() && isatty(STDOUT_FILENO) != 0;
    bool drawing = isatty(STDERR_FILENO) != 0;
    while (!engine_.awaitEnd(kProgressEvery)) {
      signals_.reloadIfAsked([this] { return reload(); });
      if (!drawing && !report_) continue;
      const RunFigures figures = takeFigures();
      if (!drawing) continue;
      const auto hasWritten = [](const NodeStatistics& node) {
        return node.role == NodeStatistics::Role::Sink && node.rowsIn > 0;
      };
      drawing = !rowsOnTerminal || std::ranges::none_of(figures, hasWritten);
      // On a shared terminal the line goes below the cursor, so that a row does not land in it.
      const std::string line = progressLine(figures, seconds());
      if (drawing) tell(fmt::runtime(rowsOnTerminal ? "\n\x1b[K{}\x1b[A\r" : "\r\x1b[K{}"), line);
      if (!drawing) tell("\x1b[J");
    }
    if (drawing) tell("\r\x1b[J");
  }

  const PlanOptions& options_;
  const PlanLoader& load_;
  bool isLive_ = false;
  std::optional<HtmlReport> report_;
  Clock::time_point began_;
  StopSignals signals_;
  std::shared_ptr<void> threadLimit_;
  Engine engine_;
};

}  // namespace

RunResult execute(const PlanOptions& options, const PlanLoader& load, const Incidents& incidents) {
  return Run(options, load).execute(incidents);
}

void runPlan(const PlanOptions& options) {
  if (!options.sweeps.empty()) return sweepPlan(options);
  Incidents incidents;
  const auto load = [&](const Engine& engine) {
    PreparedQuery plan = loadPlan(engine, options);
    const bool ends = !options.replayDirectory.empty() || !anyLive(plan.sinks);
    // A run that resumes another would have only part of the count.
    if (ends && options.stateDirectory.empty()) incidents.watch(plan);
    return plan;
  };
  const RunResult run = execute(options, load, incidents);
  tell("{}{}", incidentsText(incidents.totals(run.figures)), summaryText(run));
}

}  // namespace nostos
