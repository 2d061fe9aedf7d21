#include <filesystem>
#include <fstream>

#include "tests/engine/collector.h"

namespace nostos {
namespace {

using testing::ElementsAre;
using testing::HasSubstr;
using testing::ThrowsMessage;

class Recovering : public testing::Test {
 protected:
  void SetUp() override { std::filesystem::remove_all(directory_); }
  void TearDown() override {
    engine_.reset();
    std::filesystem::remove_all(directory_);
  }

  Engine& restart() {
    engine_.reset();
    return engine_.emplace(
        EngineOptions{.stateDirectory = directory_,
                      .checkpointEvery = std::chrono::hours(1),
                      .onMessage = [&](const std::string& message) { messages_ += message + "\n"; }});
  }
  NamedInput restartWithLimit(int limit) {
    restart().add({.plan = kReadings + kSums + fmt::format("high = SELECT({{predicate='total > {}'}}, sums)", limit),
                   .onRows = rows_.callback()});
    return engine_->input("readings");
  }
  std::vector<std::filesystem::path> checkpoints() const {
    std::vector<std::filesystem::path> files{std::filesystem::directory_iterator(directory_), {}};
    std::ranges::sort(files);
    return files;
  }

  std::filesystem::path directory_ = testing::TempDir() + "nostos-state-" + std::to_string(getpid());
  Collector rows_;
  std::string messages_;
  std::optional<Engine> engine_;
};

TEST_F(Recovering, AnEditedThresholdKeepsTheWindowAndTheHostGetsItsPosition) {
  const NamedInput first = restartWithLimit(100);
  EXPECT_EQ(first.recoveredPosition(), std::nullopt);
  first.push({1, "a", 5}, {.position = "offset 1"});
  const NamedInput second = restartWithLimit(10);
  EXPECT_EQ(second.recoveredPosition(), "offset 1");
  second.push({2, "a", 6});
  engine_->drain();
  EXPECT_THAT(rows_.rows, ElementsAre("0: 11"));
  EXPECT_THAT(messages_, HasSubstr("all state kept"));
}

TEST_F(Recovering, AnEditedWindowStartsAfreshAndSaysSo) {
  restartWithLimit(0).push({1, "a", 5});
  restart().add(
      {.plan = kReadings +
               "sums = AGGREGATE({aggregations=[['SUM', 'v', 'total']]}, TIMEWINDOW({size=20, slide=20}, readings))",
       .onRows = rows_.callback()});
  engine_->input("readings").push({2, "a", 6});
  engine_->drain();
  EXPECT_THAT(rows_.rows, ElementsAre("0: 6"));
  EXPECT_THAT(messages_,
              testing::AllOf(HasSubstr("kept: readings (INPUT)"), HasSubstr("starts afresh: sums (AGGREGATE)")));
}

TEST_F(Recovering, EqualQueriesThatBeganAtDifferentTimesKeepTheirOwnState) {
  Collector late;
  const Query first{.name = "early", .plan = kReadings + kSums, .onRows = rows_.callback()};
  const Query second{.name = "late", .plan = kSums, .onRows = late.callback()};
  restart().add(first);
  engine_->input("readings").push({1, "a", 5});
  engine_->add(second);
  engine_->input("readings").push({2, "a", 6});
  restart().add(first);
  engine_->add(second);
  engine_->drain();
  EXPECT_THAT(rows_.rows, ElementsAre("0: 11"));
  EXPECT_THAT(late.rows, ElementsAre("0: 6"));
}

TEST_F(Recovering, ADamagedCheckpointFallsBackToTheOneBefore) {
  const NamedInput readings = restartWithLimit(0);
  readings.push({1, "a", 5}, {.position = "1"});
  engine_->checkpoint();
  readings.push({2, "a", 6}, {.position = "2"});
  engine_.reset();
  ASSERT_EQ(checkpoints().size(), 2U);
  std::fstream(checkpoints().back(), std::ios::in | std::ios::out).seekp(40) << "junk";
  EXPECT_EQ(restartWithLimit(0).recoveredPosition(), "1");
  EXPECT_THAT(messages_, HasSubstr("is damaged"));

  engine_.reset();
  for (const std::filesystem::path& file : checkpoints()) std::filesystem::resize_file(file, 30);
  EXPECT_THAT([&] { restartWithLimit(0); }, ThrowsMessage<DataError>(HasSubstr("every checkpoint")));
  engine_.reset();
  EXPECT_EQ(checkpoints().size(), 2U);
}

TEST_F(Recovering, ASecondEngineIsKeptOut) {
  restartWithLimit(0);
  EXPECT_THAT([&] { Engine({.stateDirectory = directory_}); }, ThrowsMessage<IoError>(HasSubstr("in use")));
}

}  // namespace
}  // namespace nostos
