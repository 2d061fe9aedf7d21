#include "tests/io/support.h"

namespace nostos {
namespace {

/// Numbers the rows from 0.
Recording order(const std::vector<int>& starts, const std::string& parameters) {
  std::string text;
  for (std::size_t i = 0; i < starts.size(); ++i) text += fmt::format("{},{}\n", starts[i], i);
  return readBytes(text, parameters + "schema=[['ts','StartTimestamp'],['n','Long']]");
}

TEST(OrderPolicy, LateRowsStartAtTheGreatestAcceptedStart) {
  const Recording read = order({5, 5, 4, 9, 1}, "");
  EXPECT_THAT(read.rows(), ElementsAre("5: 0", "5: 1", "9: 3"));
  EXPECT_THAT(read.ports[1], ElementsAre("5: 2", "9: 4"));
  EXPECT_EQ(read.counts.late, 2);
}

TEST(OrderPolicy, RowsWithinTheLatenessAreSortedWithTiesByArrival) {
  const Recording read = order({7, 4, 7, 3, 5, 30, 27, 26}, "lateness=3, ");
  EXPECT_THAT(read.rows(), ElementsAre("4: 1", "5: 4", "7: 0", "7: 2", "27: 6", "30: 5"));
  EXPECT_THAT(read.ports[1], ElementsAre("7: 3", "30: 7"));
}

TEST(OrderPolicy, StrictOrderMakesAnEqualStartLate) {
  EXPECT_THAT(order({1, 2, 2, 3}, "strictlyIncreasing=true, ").rows(), ElementsAre("1: 0", "2: 1", "3: 3"));
}

TEST(OrderPolicy, AJumpIsBelievedOnlyIfTheNextRowOrTheEndConfirmsIt) {
  const Recording read = order({1, 500, 11, 100, 900, 101, 300}, "maxJump=10, ");
  EXPECT_THAT(read.rows(), ElementsAre("1: 0", "11: 2", "100: 3", "101: 5", "300: 6"));
  EXPECT_THAT(read.ports[1], ElementsAre("1: 1", "100: 4"));
}

}  // namespace
}  // namespace nostos
