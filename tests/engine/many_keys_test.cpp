// Large batches with many keys take the paths that small tests never reach: the exchange and the adaptive filter.
#include <filesystem>
#include <random>

#include "tests/engine/collector.h"

namespace nostos {
namespace {

constexpr std::size_t kRows = 24'000;

std::vector<ColumnPtr> randomReadings(std::size_t begin, std::size_t end) {
  std::mt19937 random(begin);
  Column times(Type::Timestamp);
  Column hosts(Type::String);
  Column values(Type::Long);
  for (std::size_t row = begin; row < end; ++row) {
    times.appendInteger(static_cast<Time>(row / 3) * kMillisecond);
    random() % 500 == 0 ? hosts.appendNull() : hosts.appendText(fmt::format("h{}", random() % 5000));
    random() % 500 == 0 ? values.appendNull() : values.appendInteger(random() % 6000);
  }
  return {share(std::move(times)), share(std::move(hosts)), share(std::move(values))};
}

/// With `threadsAfter`, the second half of the input goes to a second engine, which resumes from the first.
std::vector<std::string> run(const std::string& plan, std::size_t batchRows, std::size_t threads,
                             std::optional<std::size_t> threadsAfter = {}) {
  const std::string directory = testing::TempDir() + "nostos-keys-" + std::to_string(getpid());
  std::vector<std::string> lines;
  const auto collect = [&](const Rows& rows) {
    for (std::size_t row = 0; row < rows.size(); ++row)
      lines.push_back(fmt::format("{} until {}", Collector::text(rows, row), rows.end(row)));
  };
  const std::size_t rowsOfEngine = threadsAfter ? kRows / 2 : kRows;
  for (std::size_t first = 0; first < kRows; first += rowsOfEngine) {
    Engine engine({.threads = first > 0 ? threadsAfter.value_or(1) : threads,
                   .batchRows = batchRows,
                   .stateDirectory = threadsAfter ? directory : ""});
    engine.add({.plan = kReadings + plan, .onRows = collect, .intervals = true});
    for (std::size_t begin = first; begin < first + rowsOfEngine; begin += kRows / 4)
      engine.input("readings").pushColumns(randomReadings(begin, begin + kRows / 4));
    if (first + rowsOfEngine == kRows) engine.drain();
    engine.stop();
  }
  std::filesystem::remove_all(directory);
  return lines;
}

class ManyKeys : public testing::TestWithParam<const char*> {};

TEST_P(ManyKeys, GiveTheSameRowsOnAnyThreadsAndAcrossARestart) {
  const std::vector<std::string> expected = run(GetParam(), 100, 1);
  EXPECT_GT(expected.size(), 100U);
  const std::shared_ptr<void> allowed = Engine::allowThreads(4);
  EXPECT_TRUE(run(GetParam(), 8192, 2) == expected);
  EXPECT_TRUE(run(GetParam(), 700, 3) == expected);
  EXPECT_TRUE(run(GetParam(), 8192, 4, 2) == expected);
  EXPECT_TRUE(run(GetParam(), 8192, 1, 4) == expected);
}

INSTANTIATE_TEST_SUITE_P(
    Plans, ManyKeys,
    testing::Values(
        "x = SELECT({predicate='length(host) > 4 AND v % 7 = 1 AND v > 100'}, readings)",
        "x = AGGREGATE({aggregations=[['AVG', 'v / 7', 'a'], ['LAST', 'v', 'l']], group_by=['host'], fillEmpty=3000},"
        "              TIMEWINDOW({size=1500, slide=1500}, readings))",
        "x = AGGREGATE({aggregations=[['VAR', 'v / 7', 'a'], ['MAX', 'host', 'h']], group_by=['v']}, "
        "TIMEWINDOW({size=3000}, readings))",
        "x = AGGREGATE({aggregations=[['COUNT', '*', 'n']], group_by=['k']}, TIMEWINDOW({size=4000, slide=4000}, "
        "MAP({expressions=[['concat(toString(v), host)', 'k']]}, readings)))",
        "x = PROJECT({attributes=['n']}, AGGREGATE({aggregations=[['P90', 'v', 'n']], group_by=['host']}, "
        "ELEMENTWINDOW({size=7000}, readings)))",
        "x = AGGREGATE({aggregations=[['AVG', 'v / 7', 'a'], ['LAST', 'v', 'l']], group_by=['host']},"
        "              SESSIONWINDOW({threshold=900, partition=['host']}, readings))",
        "#PARSER SQL\nSELECT count(*), min(v) FROM readings [PARTITION BY host SESSION 2 SECONDS] GROUP BY host",
        "#PARSER SQL\nSELECT host, count(DISTINCT v / 3000) FROM readings [RANGE 2 SECONDS SLIDE 2 SECONDS]"
        " GROUP BY host",
        "#PARSER SQL\nSELECT count(DISTINCT host), count(*) FROM readings [RANGE 1 SECOND SLIDE 1 SECOND] GROUP BY v",
        "#PARSER SQL\nSELECT * FROM readings MATCH_RECOGNIZE (PARTITION BY host ORDER BY ts MEASURES count(*) AS n, "
        "match_number() AS m PATTERN (a b+) WITHIN INTERVAL 2 SECONDS DEFINE b AS v > prev(v))",
        "#PARSER SQL\nSELECT * FROM readings MATCH_RECOGNIZE (PARTITION BY host ORDER BY ts MEASURES classifier() AS c "
        "ALL ROWS PER MATCH PATTERN (a b* c?) DEFINE b AS v > a.v, c AS v < 900)",
        "a = TIMEWINDOW({size=2000}, readings) b = TIMEWINDOW({size=900}, readings)"
        " x = JOIN({predicate='a.host = b.host AND a.v < b.v'}, a, b)",
        "a = ELEMENTWINDOW({size=2, partition=['v']}, readings) b = TIMEWINDOW({size=900}, readings)"
        " x = JOIN({predicate='a.v = b.v + 1'}, a, b)",
        "x = OVER({functions=[['LAG', 'v', 'before'], ['AVG', 'v / 7', 'a', ['range', -3000, 0]]], partition=['host'],"
        " order_by=['ts']}, readings)",
        "x = OVER({functions=[['STDDEV', 'v', 'd', ['rows', -2, 0]]], partition=['host'], order_by=['ts']}, readings)",
        "x = AGGREGATE({aggregations=[['SUM', 'v', 's']], group_by=['host']}, ELEMENTWINDOW({size=2, "
        "partition=['host']}, SELECT({predicate='v % 8 = 0'}, readings)))",
        "a = SELECT({predicate='v < 700'}, readings) b = RENAME({aliases=['t', 'h', 'w']}, a)"
        " x = PROJECT({attributes=['h']}, JOIN({predicate='v % 30 = w % 30 AND v < w'}, a, b))",
        "x = SELECT({predicate='s > 9000'}, AGGREGATE({aggregations=[['SUM', 'v', 's']], group_by=['host']}, "
        "TIMEWINDOW({size=1200}, readings)))",
        "#PARSER SQL\nSELECT host, v FROM readings QUALIFY v - lag(v) OVER (PARTITION BY host ORDER BY ts) > 4000",
        "a = TIMEWINDOW({size=2000}, readings) b = TIMEWINDOW({size=900}, readings)"
        " x = SELECT({predicate='b.v < 900'}, JOIN({predicate='a.host = b.host'}, a, b))",
        "a = ELEMENTWINDOW({size=2, partition=['v']}, readings) b = TIMEWINDOW({size=900}, readings)"
        " x = SELECT({predicate='b.v < 900'}, JOIN({predicate='a.v = b.v + 1'}, a, b))",
        "#PARSER SQL\nSELECT a.host, a.v, b.v FROM readings AS a ASOF LEFT JOIN (SELECT * FROM readings WHERE v < 2000)"
        " AS b ON a.host = b.host AND a.ts > b.ts",
        "m = MAP({expressions=[['timeBucket(ts, \"1500ms\")', 'b'], ['v % 700', 'k'], 'host', 'v']}, readings)"
        " x = TOPROWS({count=2, order_by=[['host', 'desc']], partition=['b', 'k']}, m)",
        "m = MAP({expressions=[['timeBucket(ts, \"1500ms\")', 'b'], ['v % 3', 'k'], 'host']}, readings)"
        " x = TOPROWS({count=1, order_by=['k'], partition=['b', 'host'], ties='rank'}, m)",
        "r = RENAME({type='r'}, ELEMENTWINDOW({size=50}, readings))"
        " x = SASE({query='PATTERN SEQ(r+ a[], r b) WHERE [host] AND a[i].v > a[i-1].v AND b.v < a[1].v WITHIN 4000"
        " RETURN a[1].v AS low, count(a[].v) AS n'}, r)"));

}  // namespace
}  // namespace nostos
