#include "apps/service/back_test.h"

#include <absl/strings/match.h>
#include <absl/strings/str_replace.h>
#include <fmt/format.h>

#include <algorithm>
#include <thread>

#include "apps/common/run_report.h"
#include "apps/service/json.h"
#include "apps/service/kept_input.h"
#include "apps/service/stream_digest.h"
#include "nostos/text.h"

namespace nostos {
namespace {

using Clock = std::chrono::steady_clock;

constexpr std::chrono::seconds kLongestBackTest(50);
constexpr std::size_t kBackTestMemory = std::size_t{1} << 30U;

Stream fileAsStream(const Engine& engine, const std::string& path, const Policy& policy) {
  const std::string select = fmt::format("SELECT * FROM '{}'", absl::StrReplaceAll(path, {{"'", "''"}}));
  return engine.prepare({.plan = select, .path = "<file>", .sql = true, .policy = policy}).results.at(0);
}

/// Declares a stand-in for each running stream that the plan may name. Returns those that need their rows pushed.
std::vector<KeptInput> declareInputs(Engine& engine, const BackTest& test, const QueryHost& host,
                                     const Policy& policy) {
  PreparedQuery standIns{"inputs"};
  std::vector<KeptInput> kept;
  const std::string text = lowerCase(test.submission.plan);
  for (const HostedQuery& query : host.queries()) {
    if (query.name() == test.submission.name) continue;
    for (const RecentRowsPtr& rows : query.streams) {
      const std::string& name = rows->stream().name;
      if (test.files.contains(name)) {
        standIns.declarations.push_back({fileAsStream(engine, test.files.at(name), policy).named(name), true});
      } else if (absl::StrContains(text, lowerCase(name))) {
        standIns.declarations.push_back({kept.emplace_back(engine, *rows, kept.size()).stream(), true});
      }
    }
  }
  engine.addPrepared(std::move(standIns));
  return kept;
}

/// Gives the plan's own sources their files, before the sandbox sees them.
void swapOwnSources(Policy& policy, const BackTest& test) {
  policy.onCall = [&test, confine = policy.onCall](const OperatorSpec& spec, Call& call) {
    const auto file = test.files.find(call.statementName);
    if (file != test.files.end() && std::ranges::count(spec.parameters, "standIn", &ParameterSpec::name) > 0)
      call.arguments.push_back({"standIn", call.place, {.place = call.place, .text = {file->second, call.place}}});
    confine(spec, call);
  };
}

void checkReadsNothingLive(const PreparedQuery& plan) {
  for (const PlanNodePtr& node : nodesInOrder(plan.sinks)) {
    if (!isLiveSource(*node) || node->kind == "INPUT") continue;
    throw PlanError(node->place, "a back-test cannot read a live source; choose a file to stand in for it");
  }
}

}  // namespace

std::string BackTester::run(const BackTest& test) {
  const std::unique_lock alone(running_, std::try_to_lock);
  if (!alone) throw ChangeRefused(ChangeRefused::Why::Busy, "another back-test is still running; try again");
  const Clock::time_point began = Clock::now();
  const PlanOptions& options = host_.options();
  const std::size_t memory =
      options.memoryLimit == 0 ? kBackTestMemory : std::min(options.memoryLimit, kBackTestMemory);
  Engine engine({.threads = options.threads, .memoryLimit = memory, .acceptsLaterQueries = false});
  Query text = textOf(test.submission, host_.sandbox());
  const std::vector<KeptInput> kept = declareInputs(engine, test, host_, text.policy);
  swapOwnSources(text.policy, test);

  std::vector<PreparedQuery> plans;
  std::vector<StreamDigests> digests;
  for (const std::string& value : test.values) {
    if (!test.swept.empty()) text.defines[test.swept] = value;
    PreparedQuery& plan = plans.emplace_back(engine.prepare(text));
    plan.name = fmt::format("run {}", plans.size());
    digests.push_back(tapDigests(plan));
    std::erase_if(plan.sinks, [](const PlanNodePtr& sink) { return sink->kind != Tap::kKind; });
    checkReadsNothingLive(plan);
  }
  for (PreparedQuery& plan : plans) engine.addPrepared(std::move(plan));
  engine.start();

  // A push can wait for a runaway join, so the clock is watched from another thread.
  std::jthread timer([&](const std::stop_token& done) {
    while (!done.stop_requested() && !engine.awaitStop(std::chrono::milliseconds(50))) {
      if (Clock::now() - began < kLongestBackTest && !host_.engine().awaitStop({})) continue;
      for (const QueryStatus& query : engine.queries()) {
        engine.abandon(query.name, fmt::format("a back-test may take {} s; give it less input, or use nostos run",
                                               kLongestBackTest.count()));
      }
    }
  });
  for (const KeptInput& input : kept) input.push(engine);
  engine.drain();

  const std::chrono::duration<double> taken = Clock::now() - began;
  std::vector<std::string> runs;
  runs.reserve(digests.size());
  for (const StreamDigests& streams : digests)
    runs.push_back(
        fmt::format(R"({{"value":{},"streams":{}}})", jsonString(test.values[runs.size()]), digestsText(streams)));
  RunFigures figures = engine.statistics();
  for (NodeStatistics& node : figures) {
    // Here the taps take the results.
    if (node.kind == Tap::kKind && node.name.find('.') == std::string::npos) node.kind = "RESULT";
  }
  std::erase_if(figures, [](const NodeStatistics& node) { return node.kind == Tap::kKind; });
  return fmt::format(R"({{"summary":{},"runs":[{}]}})", jsonString(summaryText({figures, taken.count(), false})),
                     fmt::join(runs, ","));
}

}  // namespace nostos
