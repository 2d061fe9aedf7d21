// Work that leaves a node's turn: beside the decode, or within a partition. Only the figures may show where it ran.
#include <filesystem>
#include <random>

#include "operators/expressions/expression.h"
#include "operators/state/key_division.h"
#include "tests/engine/collector.h"

namespace nostos {
namespace {

constexpr std::size_t kPushRows = 5000;
const std::string kSumsOfHosts =
    "sums = AGGREGATE({aggregations=[['SUM', 'v', 's']], group_by=['host']}, TIMEWINDOW({size=700}, readings))\n";

class WholeChains : public testing::Test {
 protected:
  void TearDown() override { std::filesystem::remove_all(directory_); }

  /// With `lateRow`, a row in the middle goes back in time.
  void push(Engine& engine, std::size_t hosts, bool lateRow = false) {
    Column times(Type::Timestamp);
    Column names(Type::String);
    Column values(Type::Long);
    for (std::size_t row = 0; row < kPushRows; ++row, ++next_) {
      times.appendInteger(lateRow && row == kPushRows / 2 ? 0 : next_ * kMillisecond);
      names.appendText(fmt::format("h{}", random_() % hosts));
      values.appendInteger(random_() % 1000);
    }
    engine.input("readings").pushColumns({share(std::move(times)), share(std::move(names)), share(std::move(values))});
  }

  void rewind() {
    next_ = 1;
    random_.seed(1);
  }

  static NodeStatistics figuresOf(const Engine& engine, const std::string& kind) {
    const std::vector<NodeStatistics> all = engine.statistics();
    const auto found = std::ranges::find(all, kind, &NodeStatistics::kind);
    return found != all.end() ? *found : throw std::logic_error("no " + kind);
  }

  /// The rows, and then the counts of each node.
  std::vector<std::string> outcomeOf(const std::string& plan, std::size_t threads) {
    rewind();
    Collector results;
    Engine engine({.threads = threads});
    engine.add({.plan = kReadings + plan, .onRows = results.callback()});
    for (int turn = 0; turn < 6; ++turn) push(engine, 50, turn == 3);
    engine.drain();
    for (const NodeStatistics& node : engine.statistics())
      results.rows.push_back(fmt::format("{} {} {} {}", node.kind, node.rowsIn, node.rowsOut, node.failedValues));
    return results.rows;
  }

  std::shared_ptr<void> allowed_ = Engine::allowThreads(4);
  std::string directory_ = testing::TempDir() + "nostos-chains-" + std::to_string(getpid());
  std::mt19937 random_{1};
  Time next_ = 1;
};

TEST_F(WholeChains, LeaveRowsAndCountsAsOneThreadGivesThem) {
  for (const std::string& plan :
       {kSumsOfHosts + "x = SELECT({predicate='s > 10000'}, sums)",
        kSumsOfHosts + "x = SELECT({predicate='s > 10000 OR s % (s % 5000) = 7'}, sums)",
        std::string("x = MAP({expressions=[['1000 % v', 'r']]}, SELECT({predicate='v < 300'}, readings))")}) {
    const std::vector<std::string> expected = outcomeOf(plan, 1);
    EXPECT_GT(expected.size(), 500U);
    EXPECT_TRUE(outcomeOf(plan, 4) == expected) << plan;
  }
}

TEST_F(WholeChains, AnEditedFilterSeesTheRowsThatTheOldOneDropped) {
  const auto withEdit = [&](std::size_t threads) {
    rewind();
    Collector results;
    const auto above = [&](int limit) -> Query {
      return {.name = "rule",
              .plan = kReadings + kSumsOfHosts + fmt::format("x = SELECT({{predicate='s > {}'}}, sums)", limit),
              .onRows = results.callback(),
              .intervals = true};
    };
    Engine engine({.threads = threads});
    engine.add(above(11000));
    for (int turn = 0; turn < 2; ++turn) push(engine, 50);
    engine.replace(above(100));
    push(engine, 50);
    engine.drain();
    return results.rows;
  };
  const std::vector<std::string> expected = withEdit(1);
  EXPECT_GT(expected.size(), kPushRows);
  EXPECT_TRUE(withEdit(4) == expected);
}

TEST_F(WholeChains, ACheapOperatorThatWasWholeSplitsAfterARestartOnMoreThreads) {
  for (const std::size_t threads : {2, 4}) {
    Engine engine({.threads = threads, .stateDirectory = directory_});
    engine.add({.plan = kReadings + "x = AGGREGATE({aggregations=[['COUNT', '*', 'n']], group_by=['host']}, "
                                    "TIMEWINDOW({size=3000, slide=3000}, readings))",
                .onRows = [](const Rows& /*rows*/) {}});
    for (int turn = 0; turn < 3; ++turn) push(engine, 50);
    engine.flush();
    EXPECT_EQ(figuresOf(engine, "AGGREGATE").decoding > 0, threads == 4);
    engine.stop();
  }
}

TEST_F(WholeChains, AFeedThatBeganAsATrickleSplitsInABurst) {
  Engine engine({.threads = 2});
  engine.add({.plan = kReadings + "x = AGGREGATE({aggregations=[['COUNT', '*', 'n']], group_by=['host']}, "
                                  "TIMEWINDOW({size=3000, slide=3000}, readings))",
              .onRows = [](const Rows& /*rows*/) {}});
  engine.input("readings").push({milliseconds(0), "h0", 1});
  engine.flush();
  EXPECT_EQ(figuresOf(engine, "AGGREGATE").decoding, 0);
  for (int turn = 0; turn < 3; ++turn) push(engine, 100'000);
  engine.flush();
  EXPECT_GT(figuresOf(engine, "AGGREGATE").decoding, 0);
}

TEST(QueueJoin, KeepsNoRowThatCannotMatch) {
  Engine engine({.threads = 1, .memoryLimit = 1'000'000});
  Collector results;
  engine.add({.plan = kReadings +
                      "b = RENAME({aliases=['t', 'h', 'w']}, readings)"
                      " x = JOIN({predicate='v = w AND host = h'}, readings, TIMEWINDOW({size=9999999}, b))",
              .onRows = results.callback()});
  for (Time first = 0; first < 100'000; first += kPushRows) {
    std::vector<Column> columns{Column(Type::Timestamp), Column(Type::String), Column(Type::Long)};
    for (Time row = first; row < first + Time{kPushRows}; ++row) {
      columns[0].appendInteger(row * kMillisecond);
      columns[1].appendText("h");
      row % 1000 == 0 ? columns[2].appendInteger(row) : columns[2].appendNull();
    }
    engine.input("readings")
        .pushColumns({share(Column(columns[0])), share(Column(columns[1])), share(Column(columns[2]))});
  }
  engine.drain();
  EXPECT_EQ(results.rows.size(), 100U);
}

// A checkpoint has each key's state in the partition that this gives.
TEST(KeyDivision, PlacesATextByItsBytesInBase31) {
  std::mt19937 random(1);
  Column texts(Type::String);
  Column numbers(Type::Long);
  for (std::size_t row = 0; row < 400; ++row) {
    std::string text(row % 70, ' ');
    std::uint64_t word = 0;
    for (char& byte : text) word = word * 31 + static_cast<unsigned char>(byte = static_cast<char>(random()));
    texts.appendText(text);
    numbers.appendInteger(static_cast<std::int64_t>(word ^ std::uint64_t{1} << 63U));
  }
  const auto partitionsOf = [](const Column& keys) {
    const ColumnPtr column = share(Column(keys));
    const Batch batch{{column}, column};
    KeyDivision division({{columnExpression(0, keys.type)}});
    division.divide({.batches = {&batch, 1}}, kMostPartitions, false);
    return std::vector(division.partitionOfRow(0).begin(), division.partitionOfRow(0).end());
  };
  EXPECT_EQ(partitionsOf(texts), partitionsOf(numbers));
}

}  // namespace
}  // namespace nostos
