#include <fmt/format.h>
#include <fmt/os.h>
#include <gtest/gtest.h>

#include <filesystem>
#include <fstream>
#include <random>
#include <sstream>

#include "plans/engine/deployment.h"
#include "plans/engine/prepare.h"

namespace nostos {
namespace {

void delayAtRandom() {
  static std::atomic<unsigned> seeds = 1;
  thread_local std::minstd_rand random(seeds++);
  const unsigned roll = random() % 256;
  if (roll == 0) std::this_thread::sleep_for(std::chrono::microseconds(random() % 500));
  if (roll < 32) std::this_thread::yield();
}

std::size_t hashOfRun(PreparedQuery query, const std::filesystem::path& folder, GraphSettings settings) {
  query.write(query.results, {.directory = folder, .style = {.intervals = true}});
  Deployment deployment({.graph = std::move(settings)});
  deployment.add({queryPlanOf(query)});
  deployment.graph().awaitEnd(kInfinity);
  deployment.finish();
  std::ostringstream bytes;
  for (const Stream& result : query.results) bytes << std::ifstream(folder / (result.name + ".csv")).rdbuf();
  EXPECT_GT(bytes.view().size(), 100'000U);
  return std::hash<std::string_view>()(bytes.view());
}

TEST(Schedule, RandomDelaysOnOneToSixteenThreadsGiveOneOutput) {
  const std::filesystem::path folder = testing::TempDir() + fmt::format("nostos-schedule-{}", getpid());
  std::filesystem::create_directories(folder);
  std::mt19937 random(1);
  {
    fmt::ostream input = fmt::output_file((folder / "input.csv").string());
    for (int row = 0; row < 3000; ++row) {
      const int time = row + static_cast<int>(random() % 25);
      const auto key = random() % 12;
      input.print("{},k{},{},{}\n", time, key, random() % 1000, 1.0 / (row % 97 + 1));
    }
  }
  const PreparedQuery script =
      prepareQuery({.defines = {{"INPUT", folder / "input.csv"}},
                    .files = {readScriptFile(NOSTOS_SOURCE_DIR "/tests/stress/every_operator.pql"),
                              readScriptFile(NOSTOS_SOURCE_DIR "/tests/stress/later_operators.sql")}},
                   {Catalogue::builtin()});
  const std::shared_ptr<void> threads = allowThreads(16);
  const std::size_t expected = hashOfRun(script, folder, {.threads = 1});
  const int runs = std::getenv("NOSTOS_STRESS") != nullptr ? 1000 : 32;
  for (int run = 0; run < runs; ++run) {
    const std::size_t batchRows = std::size_t{20} << (random() % 7);
    ASSERT_EQ(hashOfRun(script, folder, {.threads = run % 16U + 1, .batchRows = batchRows, .beforeRun = delayAtRandom}),
              expected)
        << "run " << run;
  }
  std::filesystem::remove_all(folder);
  fmt::print("{} runs, one hash\n", runs);
}

}  // namespace
}  // namespace nostos
