// What each kind of operator adds to an estimate.
#include <gmock/gmock.h>

#include "nostos/estimate.h"

namespace nostos::test {
namespace {

using testing::Contains;
using testing::ElementsAre;
using testing::HasSubstr;
using testing::ThrowsMessage;

/// More than all processing in these plans, and less than any wait.
constexpr double kNear = 0.001;
constexpr double kWake = 50e-6;

std::string input(const std::string& name, const std::string& settings = "") {
  return name + " := INPUT({" + settings + "schema=[['ts', 'StartTimestamp'], ['v', 'Long']]})\n";
}

std::string countOf(const std::string& stream) {
  return "AGGREGATE({aggregations=[['COUNT', '*', 'v']]}, " + stream + ")";
}

/// Of `out`, where `a` has ten rows a second and `b` one.
OutputEstimate outputOf(const std::string& declarations, const std::string& out) {
  const Query query{.plan = declarations + "out = " + out};
  return estimate(query, {.rates = {{"a", 10}}, .defaultRate = 1, .wake = kWake}).outputs.at(0);
}

double reactivityOf(const std::string& out, const std::string& settings = "") {
  return outputOf(input("a", settings) + input("b"), out).reactivityLatency.value;
}

TEST(PlanEstimate, AFilterOnlyTakesProcessing) { EXPECT_LT(reactivityOf("SELECT({predicate='v > 1'}, a)"), kNear); }

TEST(PlanEstimate, ASlidingAggregateWaitsForTheNextRowUnlessTimeIsStrict) {
  const std::string sliding = countOf("TIMEWINDOW({size='1h'}, a)");
  EXPECT_NEAR(reactivityOf(sliding), 0.1, kNear);
  EXPECT_LT(reactivityOf(sliding, "strictlyIncreasing=true, "), kNear);
}

TEST(PlanEstimate, AWindowWaitsForTheRowThatClosesIt) {
  EXPECT_NEAR(reactivityOf(countOf("TIMEWINDOW({size='2s', slide='2s'}, a)")), 2, kNear);
  EXPECT_NEAR(reactivityOf(countOf("TIMEWINDOW({size='20ms', slide='20ms'}, a)")), 0.1, kNear);
}

TEST(PlanEstimate, SqlWaitsOnlyForWhatItsResultsNeed) {
  const auto ofSql = [](const std::string& select) {
    return outputOf(input("a") + "#PARSER SQL\nCREATE VIEW q AS " + select + "\n#PARSER PQL\n", "UNION(q, q)")
        .reactivityLatency.value;
  };
  EXPECT_NEAR(ofSql("SELECT count(*) FROM a GROUP BY time_bucket(INTERVAL 2 SECONDS, ts)"), 2, 0.11);
  EXPECT_NEAR(
      ofSql("SELECT sum(v) OVER (ORDER BY ts RANGE BETWEEN CURRENT ROW AND INTERVAL 3 SECONDS FOLLOWING) FROM a"), 3,
      0.21);
  EXPECT_LT(ofSql("SELECT lag(v) OVER (ORDER BY ts) FROM a"), 0.11);
  EXPECT_NEAR(ofSql("SELECT lead(v, 5) OVER (ORDER BY ts) FROM a"), 0.5, kNear);
}

TEST(PlanEstimate, ReactivityIsARangeOverTheWindowsPhase) {
  const Metric reactivity = outputOf(input("a"), countOf("TIMEWINDOW({size='2s', slide='2s'}, a)")).reactivityLatency;
  EXPECT_NEAR(reactivity.range.least, 0.1, kNear);
  EXPECT_NEAR(reactivity.range.usual, 1.05, kNear);
  EXPECT_EQ(reactivity.range.most, reactivity.value);
}

TEST(PlanEstimate, AnAlertFiresAfterItsHoldAndTheLateness) {
  const auto toFire = [](const std::string& when, const std::string& settings) {
    return outputOf(input("a", settings) + "#PARSER SQL\nCREATE ALERT q ON a FIRE WHEN " + when + ";\n#PARSER PQL\n",
                    "SELECT({predicate='true'}, q)")
        .reactivityLatency.value;
  };
  EXPECT_NEAR(toFire("v > 1", ""), 0.1, kNear);
  EXPECT_NEAR(toFire("v > 1 FOR 2 SECONDS", "lateness='3s', "), 5.1, kNear);
  EXPECT_NEAR(toFire("SILENT FOR 7 SECONDS", ""), 7.1, kNear);
}

TEST(PlanEstimate, NestedWindowsCloseTogether) {
  const std::string seconds = countOf("TIMEWINDOW({size='1s', slide='1s'}, a)");
  EXPECT_NEAR(reactivityOf(countOf("TIMEWINDOW({size='5s', slide='5s'}, " + seconds + ")")), 5, kNear);
  EXPECT_NEAR(reactivityOf(countOf("TIMEWINDOW({size='5s'}, " + seconds + ")")), 1, kNear);
}

TEST(PlanEstimate, LatenessAddsOnceAndIsNamed) {
  const OutputEstimate out = outputOf(input("a", "lateness='3s', "), countOf("TIMEWINDOW({size='2s', slide='2s'}, a)"));
  EXPECT_NEAR(out.reactivityLatency.value, 5, kNear);
  EXPECT_EQ(out.costliest, "lateness of a");
}

TEST(PlanEstimate, AMergeWaitsForItsSlowestSource) {
  const OutputEstimate out = outputOf(input("a") + input("b"), "UNION(a, b)");
  EXPECT_NEAR(out.reactivityLatency.value, 1, kNear);
  EXPECT_THAT(out.reactivityLatency.path, ElementsAre("a", "UNION out", "out"));
  EXPECT_DOUBLE_EQ(out.rate, 11);
}

TEST(PlanEstimate, AClockShortensTheWaitForASlowSource) {
  const std::string feed =
      "ACCESS({source='b', transport='TCPServer', protocol='CSV', port=9, schema=[['ts', 'StartTimestamp'], ['v', "
      "'Long']]";
  EXPECT_NEAR(
      outputOf(input("a"), "UNION(a, HEARTBEAT({realTimeDelay='200ms'}, " + feed + "})))").reactivityLatency.value, 0.2,
      kNear);
  EXPECT_NEAR(outputOf(input("a"), "UNION(a, " + feed + ", idleTimeout='300ms'}))").reactivityLatency.value, 0.3,
              kNear);
}

TEST(PlanEstimate, DeadlinesAndSessionsWaitTheirTime) {
  EXPECT_NEAR(reactivityOf("TIMEOUT({after='3s'}, a)"), 3.1, kNear);
  EXPECT_NEAR(reactivityOf("SASE({query='PATTERN SEQ(a x, ~(a y)) WITHIN 2 seconds RETURN x.v'}, a)"), 2.1, kNear);
  EXPECT_NEAR(reactivityOf(countOf("SESSIONWINDOW({threshold='4s'}, a)")), 4, kNear);
}

TEST(PlanEstimate, ReadingAnEndWaitsForIt) {
  EXPECT_NEAR(reactivityOf("TIMESTAMPTOPAYLOAD(ELEMENTWINDOW({size=20}, a))"), 2.1, kNear);
}

TEST(PlanEstimate, ComplexityCountsTheRowsThatOperatorsNeed) {
  const auto fewest = [](const std::string& out) { return outputOf(input("a") + input("b"), out).complexity.value; };
  EXPECT_EQ(fewest("SAMPLE({samplerate=7}, CHANGEDETECT(a))"), 8);
  EXPECT_EQ(fewest("JOIN({predicate='a.v = b.v'}, a, b)"), 2);
  EXPECT_EQ(fewest("SASE({query='PATTERN SEQ(a x, b y, a z) RETURN x.v'}, a, b)"), 3);
  EXPECT_EQ(fewest("STATEMAP({expressions=[['__last_4.v', 'v']]}, a)"), 5);
}

TEST(PlanEstimate, ATableNeedsNoRateAndCausesNoWait) {
  const Query query{.plan = input("a") +
                            "names := INPUT({schema=[['id', 'Long']]})\nout = JOIN({predicate='v = id'}, a, names)"};
  EXPECT_LT(estimate(query, {.rates = {{"a", 10}}, .wake = kWake}).outputs.at(0).reactivityLatency.value, kNear);
}

TEST(PlanEstimate, AProfileGivesSelectivityAndLoad) {
  const Query query{.plan = input("a") + "out = SELECT({predicate='v > 1'}, a)"};
  const NodeStatistics filter{.name = "out", .kind = "SELECT", .rowsIn = 1000, .rowsOut = 10, .busy = kSecond};
  const Estimate easy = estimate(query, {.rates = {{"a", 100}}, .profile = {filter}});
  EXPECT_NEAR(easy.outputs.at(0).rate, 1, 1e-9);
  EXPECT_THAT(easy.warnings, ElementsAre());
  EXPECT_THAT(easy.assumptions, Contains(HasSubstr("where the profile has no rows: a, out")));
  EXPECT_THAT(estimate(query, {.rates = {{"a", 2000}}, .profile = {filter}}).warnings,
              ElementsAre(HasSubstr("'SELECT out' cannot keep up")));
}

TEST(PlanEstimate, RefusesWrongRates) {
  const Query query{.plan = input("plant") + "out = DISTINCT(plant)"};
  EXPECT_THAT([&] { estimate(query, {}); }, ThrowsMessage<UsageError>(HasSubstr("'plant' needs a rate")));
  EXPECT_THAT(([&] { estimate(query, {.rates = {{"plnt", 1}}}); }),
              ThrowsMessage<UsageError>(HasSubstr("did you mean 'plant'")));
}

}  // namespace
}  // namespace nostos::test
