#include "apps/service/source_paces.h"

#include <gtest/gtest.h>

namespace nostos {
namespace {

TEST(SourcePaces, CallASourceSilentOnlyAfterSeveralOfItsUsualPauses) {
  SourcePaces paces;
  NodeStatistics source{.id = 1, .role = NodeStatistics::Role::Source};
  for (int second = 0; second <= 300; ++second) {
    source.source.rows = 1 + second / 60;
    source.heartbeat = second / 60 * kMinute;
    paces.sample({source}, second);
  }
  const auto paceAt = [&](double now) { return paces.paces({{1, source}}, now).at(1); };
  EXPECT_EQ(paceAt(400).silentFor, std::nullopt);
  EXPECT_EQ(paceAt(500).silentFor, 200);
  EXPECT_EQ(paceAt(500).rate, 1.0 / 60);
  ++source.source.rows;
  EXPECT_EQ(paceAt(500).silentFor, std::nullopt);
}

}  // namespace
}  // namespace nostos
