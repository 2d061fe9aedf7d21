#include "plans/engine/notices.h"

#include <gmock/gmock.h>

namespace nostos {
namespace {

TEST(Notices, ARepeatedFaultIsSaidAtOnceAndThenSummedUp) {
  std::vector<std::string> said;
  Notices notices([&](const std::string& line) { said.push_back(line); });
  for (const char* text : {"first", "second", "third"}) notices.post("feed", "late", text, kSecond);
  notices.post("feed", "connection", "lost", kSecond);
  notices.release(2 * kSecond);
  EXPECT_THAT(said, testing::ElementsAre("feed: first", "feed: lost"));
  notices.release(kSecond + Notices::kQuietTime);
  EXPECT_EQ(said.back(), "feed: third (and 1 more like it)");
}

TEST(Notices, ASourceIsNamedOnceWhenItHasHeldAMergeBackForAWhile) {
  std::vector<std::string> said;
  Notices notices([&](const std::string& line) { said.push_back(line); });
  const NodeStatistics merge{.name = "both", .kind = "UNION", .heartbeat = 0, .heartbeatLag = 1, .waitingFor = "quiet"};
  notices.watchMerges({merge}, 0);
  EXPECT_THAT(said, testing::IsEmpty());
  for (const Duration now : {Notices::kHeldBackTime, kHour}) notices.watchMerges({merge}, now);
  EXPECT_THAT(said, testing::ElementsAre(testing::StartsWith("quiet: holds time back at UNION 'both'")));
}

}  // namespace
}  // namespace nostos
