#include "runtime/merge.h"

#include <gmock/gmock.h>

#include <algorithm>
#include <random>

#include "nostos/error.h"
#include "runtime/edge.h"
#include "tests/runtime/test_batches.h"

namespace nostos {
namespace {

using Merged = std::vector<std::pair<Time, std::size_t>>;
using testing::ElementsAre;
using testing::IsEmpty;
using testing::Pair;

Merged takeAll(Merge& merge, std::vector<Close>* closes = nullptr) {
  Merged rows;
  for (Input input; merge.next(input);) {
    if (closes != nullptr) closes->insert(closes->end(), input.closes.begin(), input.closes.end());
    for (const RowRun& run : input.runs) {
      for (std::size_t row = run.begin; row < run.end; ++row)
        rows.emplace_back(input.batch(run.port).start(row), run.port);
    }
  }
  return rows;
}

TEST(Merge, OrdersByStartThenPortWhateverTheArrivalAndAcrossASave) {
  constexpr std::size_t kPorts = 3;
  for (unsigned seed = 0; seed < 200; ++seed) {
    std::mt19937 random(seed);
    Merge merge{std::vector<bool>(kPorts)};
    std::vector<Time> times(kPorts, -5);
    Merged expected;
    Merged got;
    for (int step = 0; step < 30 + static_cast<int>(kPorts); ++step) {
      const std::size_t port = step < 30 ? random() % kPorts : step - 30;
      std::vector<Time> starts(random() % 6);
      for (Time& start : starts) expected.emplace_back(start = times[port] += random() % 3, port);
      merge.add(port, batchOf(starts), {}, step < 30 ? times[port] += random() % 2 : kInfinity);
      std::ranges::copy(takeAll(merge), std::back_inserter(got));
      if (step != 15) continue;
      std::string saved;
      Archive::saveTo(saved)(merge);
      merge = Merge(std::vector<bool>(kPorts));
      Archive::loadFrom(saved)(merge);
    }
    std::ranges::sort(expected);
    ASSERT_EQ(got, expected) << "seed " << seed;
  }
}

TEST(Merge, ATieWaitsOnlyForEarlierPorts) {
  Merge merge({false, false});
  merge.add(0, batchOf({5}), {}, 5);
  merge.add(1, batchOf({5}), {}, 5);
  EXPECT_THAT(takeAll(merge), ElementsAre(Pair(5, 0)));
  EXPECT_EQ(merge.laggingPort(), 0U);
  merge.add(0, {}, {}, 6);
  EXPECT_THAT(takeAll(merge), ElementsAre(Pair(5, 1)));
}

TEST(Merge, ARowWaitsForTheEndsOfItsInstant) {
  Merge merge({false, true});
  merge.add(1, batchOf({1}, {kFirstToken + 7}), {}, 5);
  merge.add(0, batchOf({5}), {}, 5);
  std::vector<Close> closes;
  EXPECT_THAT(takeAll(merge, &closes), ElementsAre(Pair(1, 1)));
  EXPECT_THAT(closes, IsEmpty());
  const Close close{kFirstToken + 7, 5};
  merge.add(1, {}, {&close, 1}, 6);
  EXPECT_THAT(takeAll(merge, &closes), ElementsAre(Pair(5, 0)));
  EXPECT_THAT(closes, ElementsAre(testing::Field(&Close::end, 5)));
}

TEST(CloseRelay, WritesEndsIntoRowsThatLeaveWithTheirClose) {
  CloseRelay relay;
  relay.add({kFirstToken, 4});
  relay.add({kFirstToken + 1, 9});
  Batch batch = batchOf({1, 2}, {kFirstToken, kFirstToken + 1});
  EXPECT_EQ(relay.release(5, {&batch, 1}).size(), 1U);
  EXPECT_THAT(batch.ends->words, ElementsAre(4, kFirstToken + 1));
}

TEST(Edge, RefusesARowBehindAHeartbeat) {
  Edge edge;
  edge.push(std::make_shared<const Message>(Message{.heartbeat = 10}));
  EXPECT_THROW(edge.push(std::make_shared<const Message>(Message{.batch = batchOf({9}), .heartbeat = 10})), Error);
}

TEST(Archive, RefusesStateThatIsCutShort) {
  std::vector<std::string> words{"one", "two"};
  std::string saved;
  Archive::saveTo(saved)(words);
  for (std::size_t size = 0; size < saved.size(); ++size) {
    EXPECT_THROW(Archive::loadFrom(std::string_view(saved).substr(0, size))(words), DataError);
  }
  Archive::loadFrom(saved)(words);
  EXPECT_THAT(words, ElementsAre("one", "two"));
}

}  // namespace
}  // namespace nostos
