// Each fused form against the general operators that define it.
#include <fmt/format.h>
#include <gmock/gmock.h>
#include <unistd.h>

#include <filesystem>
#include <fstream>
#include <random>
#include <sstream>

#include "plans/engine/deployment.h"
#include "plans/engine/prepare.h"

namespace nostos {
namespace {

struct FormCase {
  const char* form;
  const char* query;
};

class FusedForms : public testing::TestWithParam<FormCase> {
 protected:
  /// With ties in time, gaps, nulls, and values whose sums are exact in any order.
  void SetUp() override {
    std::filesystem::create_directories(folder_);
    std::ofstream file(folder_ + "/in.csv");
    std::mt19937 random(7);
    const auto orNull = [&](const std::string& value) { return random() % 20 == 0 ? "" : value; };
    file << "ts,k,v,x\n";
    for (std::uint64_t row = 0, time = 0; row < 3000; ++row, time += random() % 3 + (random() % 200 == 0 ? 500 : 0)) {
      const std::string key = orNull(fmt::format("k{}", random() % 12));
      const std::string whole = orNull(std::to_string(random() % 9));
      file << fmt::format("{},{},{},{}\n", time, key, whole, orNull(fmt::to_string((random() % 400) / 4.0)));
    }
  }
  void TearDown() override { std::filesystem::remove_all(folder_); }

  /// The result with its intervals, and whether the case's form was chosen.
  std::pair<std::string, bool> runWith(const std::set<std::string>& forms) const {
    const std::string script = fmt::format(
        "CREATE STREAM s (ts STARTTIMESTAMP, k STRING, v LONG, x DOUBLE) WITH (filename='{0}/in.csv', header=true);"
        "CREATE SINK result WITH (filename='{0}/out.csv', intervals=true) AS {1};",
        folder_, GetParam().query);
    const Catalogue catalogue = Catalogue::builtin();
    const QueryPlan plan = queryPlanOf(prepareQuery({.plan = script, .sql = true}, {catalogue}));
    Deployment deployment({.graph = {.batchRows = 97}, .planning = {.forms = forms}});
    deployment.add({plan});
    while (!deployment.graph().awaitEnd(kInfinity)) {
    }
    deployment.finish();
    std::ostringstream text;
    text << std::ifstream(folder_ + "/out.csv").rdbuf();
    return {text.str(),
            std::ranges::count(makePhysicalPlan(plan.roots, {.forms = forms}).firedRules, GetParam().form) > 0};
  }

 private:
  std::string folder_ = fmt::format("{}nostos-forms-{}", testing::TempDir(), getpid());
};

TEST_P(FusedForms, GiveTheRowsOfTheGeneralOperators) {
  const auto [general, fusedAnyway] = runWith({});
  const auto [fused, isFused] = runWith(allForms());
  EXPECT_FALSE(fusedAnyway);
  EXPECT_TRUE(isFused);
  EXPECT_GT(std::ranges::count(general, '\n'), 20);
  EXPECT_EQ(fused, general);
}

INSTANTIATE_TEST_SUITE_P(
    Queries, FusedForms,
    testing::Values(
        FormCase{"aggregate-last-rows", "SELECT k, avg(x), min(v), count(v) FROM s [PARTITION BY k ROWS 7] GROUP BY k"},
        FormCase{"aggregate-last-rows", "SELECT sum(x + v), max(x) FROM s [ROWS 3]"},
        FormCase{"aggregate-in-a-queue",
                 "SELECT k, sum(v), max(x), count(*) FROM s [RANGE 40 MILLISECONDS] WHERE x > 9 GROUP BY k"},
        FormCase{"aggregate-sessions",
                 "SELECT window_start, window_end, k, count(*), sum(x) "
                 "FROM s [PARTITION BY k SESSION 25 MILLISECONDS] GROUP BY k"},
        FormCase{"aggregate-sessions", "SELECT min(x), count(v) FROM s [SESSION 2 MILLISECONDS]"},
        FormCase{"over-as-totals",
                 "SELECT k, v, sum(x) OVER w, median(v) OVER w, count(*) OVER w FROM s "
                 "WINDOW w AS (PARTITION BY k, time_bucket(INTERVAL 300 MILLISECONDS, ts))"},
        FormCase{"over-as-totals", "SELECT x - avg(x) OVER (), max(k) OVER () FROM s"},
        FormCase{"over-as-totals",
                 "SELECT v, last_value(k) OVER (PARTITION BY v ORDER BY x "
                 "ROWS BETWEEN UNBOUNDED PRECEDING AND UNBOUNDED FOLLOWING) FROM s"},
        FormCase{"aggregate-value-sets",
                 "SELECT k, count(DISTINCT v), sum(DISTINCT x), count(DISTINCT x) FILTER (WHERE v > 4), count(*) "
                 "FROM s [RANGE 200 MILLISECONDS SLIDE 200 MILLISECONDS] GROUP BY k"},
        FormCase{"join-in-queues",
                 "SELECT a.k, a.x, b.v FROM s [RANGE 30 MILLISECONDS] AS a "
                 "JOIN s [RANGE 7 MILLISECONDS] AS b ON a.k = b.k AND a.v < b.v WHERE b.x > 80"},
        FormCase{"join-in-queues",
                 "SELECT a.k, b.k FROM s [RANGE 50 MILLISECONDS SLIDE 50 MILLISECONDS] AS a "
                 "JOIN s [RANGE 900 MILLISECONDS] AS b ON a.x = b.x AND a.v IS NOT DISTINCT FROM b.v"},
        FormCase{"join-in-queues",
                 "SELECT a.ts, b.k FROM s AS a JOIN s AS b "
                 "ON a.v = b.v AND b.ts BETWEEN a.ts - INTERVAL 9 MILLISECONDS AND a.ts"},
        FormCase{"join-in-queues", "SELECT a.v, b.k FROM s [RANGE 3 MILLISECONDS] AS a, s [RANGE 2 MILLISECONDS] AS b"},
        FormCase{"join-in-queues",
                 "SELECT a.k, b.v FROM s [RANGE 20 MILLISECONDS] AS a "
                 "JOIN s [RANGE 20 MILLISECONDS] AS b ON a.ts = b.ts + INTERVAL 4 MILLISECONDS"}));

}  // namespace
}  // namespace nostos
