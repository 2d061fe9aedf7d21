// What a host needs besides adding and removing: preparing, tapping, replacing, and confining failures.
#include <filesystem>
#include <fstream>
#include <mutex>
#include <sstream>
#include <thread>

#include "tests/engine/collector.h"

namespace nostos {
namespace {

using testing::AllOf;
using testing::ElementsAre;
using testing::HasSubstr;
using testing::IsEmpty;
using testing::ThrowsMessage;

class Hosting : public testing::Test {
 protected:
  void SetUp() override { std::filesystem::create_directories(folder_); }
  void TearDown() override { std::filesystem::remove_all(folder_); }

  std::string path(const std::string& name) const { return folder_ / name; }
  std::string contents(const std::string& name) const {
    std::ostringstream text;
    text << std::ifstream(path(name)).rdbuf();
    return text.str();
  }
  EngineOptions options() {
    return {.onMessage = [&](const std::string& message) { messages_ += message + "\n"; }};
  }
  Query above(int limit) {
    return {.name = "rule",
            .plan = kSums + fmt::format("high = SELECT({{predicate='total > {}'}}, sums)", limit),
            .onRows = rows_.callback()};
  }

  std::filesystem::path folder_ = testing::TempDir() + "nostos-hosting-" + std::to_string(getpid());
  Collector rows_;
  std::string messages_;
};

TEST_F(Hosting, APreparedQueryShowsItsResultsAndRunsNothing) {
  Engine engine;
  engine.add({.plan = kReadings});
  const PreparedQuery prepared = engine.prepare(above(5));
  ASSERT_EQ(prepared.results.size(), 1U);
  EXPECT_EQ(prepared.results[0].info.schema[0].name, "total");
  EXPECT_THAT(prepared.explain(), HasSubstr("AGGREGATE"));
  EXPECT_NEAR(prepared.estimate({.defaultRate = 1000}).outputs.at(0).outputLatency.value, 0.01, 0.005);
  EXPECT_THAT(engine.check(engine.prepare({.plan = "all = JOIN(readings, RENAME({aliases=['a', 'b', 'c']}, readings))",
                                           .onRows = rows_.callback()})),
              ElementsAre(HasSubstr("grows without bound")));
  EXPECT_EQ(engine.queries().size(), 1U);
  EXPECT_THAT(engine.statistics(), IsEmpty());
}

TEST_F(Hosting, TapsSeeAStreamOnTheWayToTheResult) {
  Engine engine;
  engine.add({.plan = kReadings});
  PreparedQuery prepared = engine.prepare(above(100));
  std::array<std::size_t, 2> seen{};
  for (std::size_t& count : seen)
    prepared.tap({prepared.stream("sums"), [&count](const Batch& batch, bool /*finished*/) { count += batch.size(); }});
  engine.addPrepared(prepared);
  engine.input("readings").push({1, "a", 5});
  engine.drain();
  EXPECT_THAT(seen, ElementsAre(1, 1));
  EXPECT_THAT(rows_.rows, IsEmpty());
}

TEST_F(Hosting, APolicySeesTheCallsOfBothLanguages) {
  Engine engine;
  engine.add({.plan = kReadings});
  const Policy noAggregates{[](const OperatorSpec& spec, Call& call) {
    if (spec.name == "AGGREGATE") call.fail("not here");
  }};
  for (const std::string& plan : {kSums, std::string("#PARSER SQL\nSELECT max(v) FROM readings")})
    EXPECT_THAT([&] { engine.prepare({.plan = plan, .policy = noAggregates}); },
                ThrowsMessage<PlanError>(HasSubstr("not here")));
}

TEST_F(Hosting, AReplacedThresholdKeepsTheWindowAndTakesTheNewCallback) {
  Engine engine(options());
  engine.add({.plan = kReadings});
  engine.add(above(100));
  engine.input("readings").push({1, "a", 5});
  Collector later;
  Query edited = above(10);
  edited.onRows = later.callback();
  engine.replace(edited);
  engine.input("readings").push({2, "a", 6});
  engine.drain();
  EXPECT_THAT(later.rows, ElementsAre("0: 11"));
  EXPECT_THAT(rows_.rows, IsEmpty());
  EXPECT_EQ(messages_, "");
}

TEST_F(Hosting, AReplacedWindowStartsAfreshAndItsReaderFollows) {
  Engine engine(options());
  engine.add({.plan = kReadings});
  const auto sums = [](int size) {
    return Query{.name = "sums",
                 .plan = fmt::format("sums := AGGREGATE({{aggregations=[['SUM', 'v', 'total']]}}, "
                                     "TIMEWINDOW({{size={0}, slide={0}}}, readings))",
                                     size)};
  };
  engine.add(sums(10));
  engine.add({.plan = "twice = MAP({expressions=['total * 2']}, sums)", .onRows = rows_.callback()});
  engine.input("readings").push({1, "a", 5});
  engine.replace(sums(20));
  engine.input("readings").push({2, "a", 6});
  engine.input("readings").push({12, "a", 1});
  EXPECT_THAT([&] { engine.replace({.name = "sums", .plan = "other := SELECT({predicate='v > 1'}, readings)"}); },
              ThrowsMessage<PlanError>(HasSubstr("unknown stream 'sums'")));
  engine.drain();
  EXPECT_THAT(rows_.rows, ElementsAre("0: 14"));
  EXPECT_THAT(messages_, HasSubstr("start afresh: sums (AGGREGATE)"));
}

TEST_F(Hosting, AReplacementGoesOnInItsFileOrChangesNothing) {
  Engine engine;
  engine.add({.plan = kReadings});
  const auto rule = [&](const std::string& query, const std::string& more = "") {
    return Query{.name = "rule",
                 .plan = fmt::format("CREATE SINK s WITH (filename='{}') AS {}; {}", path("out.csv"), query, more),
                 .sql = true};
  };
  engine.add(rule("SELECT v FROM readings WHERE v > 5"));
  const NamedInput readings = engine.input("readings");
  readings.push({1, "a", 6});
  engine.replace(rule("SELECT v FROM readings r WHERE r.v < 5"));
  readings.push({2, "a", 7});
  readings.push({3, "a", 4});
  EXPECT_THAT([&] { engine.replace(rule("SELECT host FROM readings")); },
              ThrowsMessage<PlanError>(HasSubstr("same columns")));
  EXPECT_THROW(engine.replace(rule("SELECT v FROM readings",
                                   "CREATE SINK t WITH (filename='/nowhere/t.csv') AS SELECT v FROM readings")),
               IoError);
  readings.push({4, "a", 8});
  readings.push({5, "a", 3});
  engine.drain();
  EXPECT_EQ(contents("out.csv"), "v\n6\n4\n3\n");
}

TEST_F(Hosting, EveryRowMeetsExactlyOneVersionOfAQueryThatIsReplacedMeanwhile) {
  constexpr std::int64_t kRows = 20'000;
  Engine engine;
  engine.add({.plan = kReadings});
  const auto version = [&](int number) {
    return Query{
        .name = "rule",
        .plan = fmt::format("CREATE SINK s WITH (filename='{}', header=false) AS SELECT n FROM (SELECT count(*) AS n "
                            "FROM readings [RANGE UNBOUNDED]) WHERE n > -{}",
                            path("out.csv"), number),
        .sql = true};
  };
  engine.add(version(0));
  std::atomic<bool> done = false;
  const std::jthread pusher([&, readings = engine.input("readings")] {
    for (std::int64_t row = 0; row < kRows; ++row) readings.push({row, "a", 1});
    done = true;
  });
  for (int number = 1; !done; ++number) engine.replace(version(number));
  engine.drain();
  std::string expected;
  for (std::int64_t row = 1; row <= kRows; ++row) expected += fmt::format("{}\n", row);
  EXPECT_TRUE(contents("out.csv") == expected);
}

TEST_F(Hosting, AnEditedJoinReadsItsTableAgainAndARestartKeepsWhatTheEditKept) {
  std::ofstream(path("hosts.csv")) << "name,weight\na,10\n";
  EngineOptions stored = options();
  stored.stateDirectory = path("state");
  const auto rule = [&](const std::string& condition) {
    return Query{
        .name = "rule",
        .plan = fmt::format("SELECT total * weight AS w FROM (SELECT host, sum(v) AS total FROM readings [RANGE 10 "
                            "MILLISECONDS SLIDE 10 MILLISECONDS] GROUP BY host) s JOIN '{}' h ON {}",
                            path("hosts.csv"), condition),
        .onRows = rows_.callback(),
        .sql = true};
  };
  {
    Engine engine(stored);
    engine.add({.plan = kReadings});
    engine.add(rule("host = name AND total > weight"));
    engine.input("readings").push({1, "a", 2});
    engine.flush();
    engine.replace(rule("host = name AND total < weight"));
    engine.input("readings").push({2, "a", 3});
  }
  Engine engine(stored);
  engine.add({.plan = kReadings});
  engine.add(rule("host = name AND total <> weight"));
  engine.input("readings").push({3, "a", 1});
  engine.drain();
  EXPECT_THAT(rows_.rows, ElementsAre("0: 60"));
}

TEST_F(Hosting, ARenamedAliasAndARespeltDurationKeepTheWindow) {
  const auto runWith = [&](const std::string& plan, std::int64_t time) {
    Engine engine({.stateDirectory = path("state")});
    engine.add({.plan = kReadings});
    engine.add({.plan = plan, .onRows = rows_.callback(), .sql = true});
    engine.input("readings").push({time, "a", 5});
  };
  runWith("SELECT sum(v) AS total FROM readings [RANGE 1 SECOND SLIDE 1 SECOND] r GROUP BY host", 1);
  runWith("SELECT SUM(x.v) AS s FROM readings [RANGE 1000 MILLISECONDS SLIDE 1 SECOND] x GROUP BY x.host", 2);
  runWith("select sum(v) from readings [range 1 second slide 1 second] group by host", 1000);
  EXPECT_THAT(rows_.rows, ElementsAre("0: 10"));
}

TEST_F(Hosting, AConfinedFailureStopsOneQueryWhichAReplacementRevives) {
  std::string failures;
  std::mutex mutex;
  Engine engine({.onFailure = [&](const std::string& query, const std::string& cause) {
    const std::scoped_lock lock(mutex);
    failures += query + ": " + cause;
  }});
  engine.add({.plan = kReadings});
  engine.add(above(0));
  const std::string plan =
      "out := MAP({expressions=['v']}, readings)\ns = CSVFILESINK({filename='" + path("out.csv") + "'}, out)";
  engine.add(
      {.name = "bad", .plan = plan, .onRows = [](const Rows& /*rows*/) { throw Error("broken"); }, .outputs = {"out"}});
  engine.input("readings").push({1, "a", 5});
  engine.flush();
  EXPECT_EQ(engine.queries().at(2).failure, "broken");
  engine.replace({.name = "bad", .plan = plan});
  engine.input("readings").push({2, "a", 6});
  engine.drain();
  EXPECT_THAT(rows_.rows, ElementsAre("0: 11"));
  EXPECT_EQ(contents("out.csv"), "v\n5\n6\n");
  const std::scoped_lock lock(mutex);
  EXPECT_EQ(failures, "bad: broken");
}

TEST_F(Hosting, ARecordedRunReplays) {
  std::ofstream(path("in.csv")) << "ts,v\n1000,5\n2000,6\n";
  const Query query{.plan = fmt::format("SELECT v FROM '{}'", path("in.csv")), .onRows = rows_.callback(), .sql = true};
  for (const bool replays : {false, true}) {
    EngineOptions taped;
    (replays ? taped.replayDirectory : taped.recordDirectory) = path("tape");
    Engine engine(taped);
    engine.add(query);
    engine.wait();
    EXPECT_EQ(rows_.take().size(), 2U);
    std::ofstream(path("in.csv"), std::ios::app) << "3000,7\n";
  }
}

TEST_F(Hosting, AHeartbeatCannotChangeASourceThatRuns) {
  std::ofstream(path("in.csv")) << "";
  Engine engine;
  engine.add(
      {.plan = fmt::format("feed = CSVFILESOURCE({{filename='{}', follow=true, schema=[['ts', 'StartTimestamp']]}})",
                           path("in.csv")),
       .onRows = rows_.callback()});
  engine.start();
  EXPECT_THAT([&] { engine.add({.plan = "ticks = HEARTBEAT({realTimeDelay=1}, feed)", .onRows = rows_.callback()}); },
              ThrowsMessage<PlanError>(AllOf(HasSubstr("HEARTBEAT"), HasSubstr("before that runs"))));
  EXPECT_EQ(engine.queries().size(), 1U);
}

}  // namespace
}  // namespace nostos
