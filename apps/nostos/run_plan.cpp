#include <fmt/format.h>
#include <unistd.h>

#include <algorithm>

#include "apps/common/messages.h"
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
  add(FileUse::Kind::Written, options.statisticsFile, "--stats");
  add(FileUse::Kind::Written, options.reportFile, "the report");
}

class Run {
 public:
  explicit Run(const PlanOptions& options)
      : options_(options), threadLimit_(Engine::allowThreads(options.threads)), engine_(engineOptionsOf(options)) {}
  ~Run() { signals_.unwatch(); }

  RunResult execute(Results results) {
    PreparedQuery plan = loadPlan(engine_, options_);
    if (results == Results::Discarded) plan.discardOutput();
    addFilesOfFlags(plan, options_);
    engine_.check(plan);
    checkCanRun(plan);
    if (!options_.reportFile.empty()) report_.emplace(options_, plan);
    began_ = Clock::now();
    engine_.addPrepared(std::move(plan));
    signals_.watch([this] { engine_.requestStop(); });
    engine_.start();
    showProgressUntilEnd();
    std::exception_ptr failure;
    std::string cause;
    try {
      engine_.wait();
    } catch (const std::exception& error) {
      failure = std::current_exception();
      cause = error.what();
    }
    RunResult run{takeFigures(), seconds(), signals_.received()};
    if (!options_.statisticsFile.empty()) writeStatisticsFile(options_.statisticsFile, run.figures, run.seconds);
    if (report_) report_->write(run, cause);
    if (failure) std::rethrow_exception(failure);
    return run;
  }

 private:
  double seconds() const { return std::chrono::duration<double>(Clock::now() - began_).count(); }

  RunFigures takeFigures() {
    RunFigures figures = engine_.statistics();
    std::erase_if(figures, [](const NodeStatistics& node) { return node.kind == Tap::kKind; });
    if (report_) report_->sampleLatency(figures);
    return figures;
  }

  void showProgressUntilEnd() {
    // Rows that go to the same terminal would tear the line, so it is drawn only until the first of them.
    const bool rowsOnTerminal = options_.outputDirectory.empty() && isatty(STDOUT_FILENO) != 0;
    bool drawing = isatty(STDERR_FILENO) != 0;
    while (!engine_.awaitEnd(drawing || report_ ? kProgressEvery : std::chrono::nanoseconds::max())) {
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
  std::optional<HtmlReport> report_;
  Clock::time_point began_;
  StopSignals signals_;
  std::shared_ptr<void> threadLimit_;
  Engine engine_;
};

}  // namespace

RunResult execute(const PlanOptions& options, Results results) { return Run(options).execute(results); }

void runPlan(const PlanOptions& options) { tell("{}", summaryText(execute(options, Results::Written))); }

}  // namespace nostos
