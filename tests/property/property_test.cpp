// Random plans against the naive operators. NOSTOS_PLANS sets how many run (a tenth of that on large inputs),
// and NOSTOS_SEED the first seed.
#include <fmt/format.h>
#include <gtest/gtest.h>

#include <algorithm>
#include <cstdlib>
#include <numeric>

#include "runtime/scheduler.h"
#include "tests/property/engine_run.h"

namespace nostos::naive {
namespace {

using Results = std::map<std::size_t, Rows>;

std::uint64_t setting(const char* name, std::uint64_t fallback) {
  const char* value = std::getenv(name);
  return value != nullptr ? std::stoull(value) : fallback;
}

/// Each operator is judged on the engine's own inputs to it, since a definition may leave the order of ties open.
void expectDefinitionsHold(const RandomPlan& plan, const Results& results) {
  for (const auto& [index, actual] : results) {
    const Statement& statement = plan.statements()[index];
    Inputs inputs;
    std::string inputText;
    for (const std::size_t input : statement.inputs) {
      inputs.push_back(results.at(input));
      inputText += fmt::format("{}:\n{}", plan.statements()[input].name, textOf(inputs.back()));
    }
    const Rows expected = statement.define ? statement.define(inputs) : statement.rows;
    ASSERT_TRUE(isOrderedAndNotEmpty(actual) && agree(actual, expected, statement.precision))
        << statement.name << " = " << statement.call << "\n"
        << inputText << "gives:\n"
        << textOf(actual) << "expected:\n"
        << textOf(expected);
  }
}

/// Whether more time would raise more alarms, or a result may rightly wait for an end that never comes.
bool needsEndOfInput(const RandomPlan& plan) {
  const std::string script = plan.script();
  const std::array spellings{"TIMEOUT", ")) WHERE", "TIMESTAMPTOPAYLOAD", "clearEnd=false", "sameStartTime=true"};
  return std::ranges::any_of(spellings,
                             [&](const char* spelling) { return script.find(spelling) != std::string::npos; });
}

std::vector<RunSettings> otherSettings(const RandomPlan& plan, Dice& dice) {
  const std::size_t last = plan.statements().size() - 1;
  std::vector<RunSettings> all{
      {.optimize = true, .intervals = false},
      {.batchRows = 1, .optimize = true, .pushRows = 1, .extraHeartbeats = true, .lockstep = true},
      {.threads = 4, .batchRows = 3, .intervals = false, .pushRows = 9, .extraHeartbeats = true},
      {.threads = 2, .batchRows = 5, .optimize = true, .pushRows = 4, .restarts = dice.oneIn(2)},
  };
  if (!needsEndOfInput(plan)) all.push_back({.optimize = true, .intervals = false, .pushRows = 6, .staysOpen = true});
  // With few outputs the optimizer is free to move and prune.
  for (RunSettings& settings : all) {
    settings.outputs = {last};
    if (dice.oneIn(2)) settings.outputs.push_back(dice.below(last));
    settings.seed = dice.below(1'000'000);
  }
  return all;
}

Results allStreamsOf(const RandomPlan& plan) {
  RunSettings everything{.outputs = std::vector<std::size_t>(plan.statements().size())};
  std::iota(everything.outputs.begin(), everything.outputs.end(), 0);
  return runOnEngine(plan, everything);
}

std::size_t rowsIn(const Results& results) {
  std::size_t rows = 0;
  for (const auto& result : results) rows += result.second.size();
  return rows;
}

void expectSameBytes(const RandomPlan& plan, const Results& reference, const RunSettings& settings) {
  SCOPED_TRACE(settings.text());
  for (const auto& [index, rows] : runOnEngine(plan, settings)) {
    Rows expected = reference.at(index);
    for (Row& row : expected) row.end = settings.intervals ? row.end : kInfinity;
    ASSERT_EQ(textOf(rows), textOf(expected)) << "in " << plan.statements()[index].name;
  }
}

std::size_t checkSmallInput(RandomPlan& plan, Dice& dice) {
  const Results reference = allStreamsOf(plan);
  expectDefinitionsHold(plan, reference);
  for (const RunSettings& settings : otherSettings(plan, dice)) expectSameBytes(plan, reference, settings);
  return rowsIn(reference);
}

/// Large batches take other paths through the runtime, and large state other paths through the operators. The naive
/// operators are too slow for that, so only the settings are compared.
std::size_t checkLargeInput(RandomPlan& plan, Dice& dice) {
  if (plan.script().find("skip_till_any_match") != std::string::npos) return 0;
  Results reference = allStreamsOf(plan);
  // Thousands of keys make grouped operators split their work.
  const bool newKeys = dice.oneIn(2);
  for (int doublings = 0; doublings < 11 && rowsIn(reference) < 20'000; ++doublings) {
    const std::size_t before = rowsIn(reference);
    plan.doubleInput(newKeys);
    reference = allStreamsOf(plan);
    // A join without a window grows faster than its input.
    if (rowsIn(reference) > 3 * before) break;
  }
  for (RunSettings& settings : otherSettings(plan, dice)) {
    settings.threads = dice.between(2, 6);
    settings.batchRows *= 97;
    settings.pushRows *= 211;
    expectSameBytes(plan, reference, settings);
  }
  return rowsIn(reference);
}

/// `check` returns the number of rows that it compared.
void checkPlans(RandomPlan::Focus focus, std::uint64_t oneIn, std::size_t (*check)(RandomPlan&, Dice&)) {
  const std::shared_ptr<void> moreThreadsThanCores = allowThreads(8);
  const std::uint64_t first = setting("NOSTOS_SEED", 1);
  const std::uint64_t count = (setting("NOSTOS_PLANS", 300) + oneIn - 1) / oneIn;
  std::size_t rows = 0;
  for (std::uint64_t seed = first; seed < first + count; ++seed) {
    RandomPlan plan(seed, focus);
    Dice dice(seed);
    SCOPED_TRACE(fmt::format("NOSTOS_SEED={}\n{}", seed, plan.script()));
    ASSERT_NO_THROW(rows += check(plan, dice));
    if (::testing::Test::HasFailure()) return;
  }
  fmt::print("{} plans from seed {}, with {} rows in their streams\n", count, first, rows);
}

TEST(RandomPlans, MeetTheirDefinitionsUnderEverySetting) {
  checkPlans(RandomPlan::Focus::AllOperators, 1, checkSmallInput);
}

TEST(RandomPlans, OfPatternsMeetTheirDefinitionsUnderEverySetting) {
  checkPlans(RandomPlan::Focus::Patterns, 1, checkSmallInput);
}

TEST(RandomPlans, GiveTheSameBytesOnLargeInputs) { checkPlans(RandomPlan::Focus::AllOperators, 10, checkLargeInput); }

TEST(Agreement, IgnoresOnlyWhatThePrecisionLeavesOpen) {
  const Rows whole{{{true}, 0, 4}, {{false}, 0, 4}};
  const Rows swapped{whole[1], whole[0]};
  const Rows cut{{{true}, 0, 2}, whole[1], {{true}, 2, 4}};
  EXPECT_FALSE(agree(swapped, whole, Precision::Order));
  EXPECT_TRUE(agree(swapped, whole, Precision::Bag));
  EXPECT_FALSE(agree(cut, whole, Precision::Bag));
  EXPECT_TRUE(agree(cut, whole, Precision::Snapshots));
  EXPECT_FALSE(agree({cut[0], cut[1]}, whole, Precision::Snapshots));
}

}  // namespace
}  // namespace nostos::naive
