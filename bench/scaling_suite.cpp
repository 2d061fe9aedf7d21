// How cost grows with threads, with the size of a window, and with the number of queries.
#include <fmt/format.h>

#include "bench/in_memory.h"

namespace nostos::bench {
namespace {

constexpr std::size_t kKeys = 100'000;

void twoThreadsAgainstOne(benchmark::State& state, const std::string& plan) {
  const Table readings = makeReadings(2'000'000, kKeys);
  const auto on = [&](std::size_t threads) { return runInMemory({kReadings + plan}, {{"r", &readings}}, threads); };
  compare(state, [&] { return on(2); }, [&] { return on(1); });
}

/// The input is four times the large window, and both sides give one result for each row.
void largeWindowAgainstSmall(benchmark::State& state) {
  constexpr std::size_t kLarge = 10'000'000;
  const Table readings = makeReadings(4 * kLarge, 1);
  const auto over = [&](std::size_t rows) {
    const std::string plan = fmt::format(
        "x = AGGREGATE({{aggregations=[['SUM', 'v', 's'], ['AVG', 'v', 'a'], ['MIN', 'v', 'l'], ['MAX', 'v', 'h'], "
        "['VAR', 'v', 'd']]}},"
        " ELEMENTWINDOW({{size={}}}, r))",
        rows);
    return runInMemory({kReadings + plan}, {{"r", &readings}}, 2);
  };
  compare(state, [&] { return over(kLarge); }, [&] { return over(100); });
}

/// Each window's mean of about ten values has a deviation near 0.1, so about 1% pass each threshold.
void hundredQueriesAgainstOne(benchmark::State& state) {
  const Table readings = makeReadings(20'000'000, 1000);
  std::vector<std::string> queries;
  queries.reserve(100);
  for (int i = 0; i < 100; ++i) {
    queries.push_back(fmt::format(
        "{}x = SELECT({{predicate='mean > {}'}}, AGGREGATE({{aggregations=[['AVG', 'v', 'mean']], group_by=['k']}},"
        " TIMEWINDOW({{size=10000, slide=10000}}, r)))",
        kReadings, 0.73 + i * 1e-5));
  }
  const auto run = [&](const std::vector<std::string>& chosen) { return runInMemory(chosen, {{"r", &readings}}, 2); };
  compare(state, [&] { return run(queries); }, [&] { return run({queries[0]}); }, Answers::Differ);
  state.counters["share_passing"] = run({queries[0]}).answer / 2'000'000;
}

/// Each key has a row every 0.1 s, so an alert fires on three high values in a row.
void tenAlertsAgainstCount(benchmark::State& state) {
  const Table readings = makeReadings(5'000'000, kKeys);
  std::vector<std::string> alerts;
  alerts.reserve(10);
  for (int i = 0; i < 10; ++i) {
    alerts.push_back(fmt::format("{}#PARSER SQL\nCREATE ALERT x ON r PER k FIRE WHEN v > {} FOR 250 MILLISECONDS",
                                 kReadings, 0.99 + i * 1e-3));
  }
  const std::string count = kReadings +
                            "x = AGGREGATE({aggregations=[['COUNT', '*', 'n']], group_by=['k']}, "
                            "TIMEWINDOW({size=1000000, slide=1000000}, r))";
  const auto run = [&](const std::vector<std::string>& chosen) { return runInMemory(chosen, {{"r", &readings}}, 2); };
  compare(state, [&] { return run(alerts); }, [&] { return run({count}); }, Answers::Differ);
}

}  // namespace

void addScalingSuite() {
  const std::vector<std::pair<std::string, std::string>> plans{
      {"SlidingAggregate",
       "x = AGGREGATE({aggregations=[['AVG', 'v', 'mean'], ['MAX', 'v', 'high']], group_by=['k']}, "
       "TIMEWINDOW({size=500000}, r))"},
      {"TumblingAggregate",
       "x = AGGREGATE({aggregations=[['AVG', 'v', 'mean'], ['MAX', 'v', 'high']], group_by=['k']}, "
       "TIMEWINDOW({size=500000, slide=500000}, r))"},
      {"Join",
       "a = TIMEWINDOW({size=200000}, SELECT({predicate='v < 0.5'}, r)) b = TIMEWINDOW({size=200000}, "
       "SELECT({predicate='v >= 0.5'}, r))"
       " x = JOIN({predicate='a.k = b.k AND a.v + b.v > 1'}, a, b)"},
      {"Pattern",
       "x = SASE({query='PATTERN SEQ(r+ u[], r d) WHERE partition_contiguity(u[], d) { [k] AND u[i].v > u[i-1].v AND "
       "d.v < 0.1 }"
       " WITHIN 500000 RETURN d.k AS k, count(u[].v) AS n'}, r)"}};
  for (const auto& entry : plans) {
    add("TwoThreadsAgainstOne/" + entry.first, 5,
        [plan = entry.second](benchmark::State& state) { twoThreadsAgainstOne(state, plan); });
  }
  add("LargeWindowAgainstSmall", 1, largeWindowAgainstSmall);
  add("HundredQueriesAgainstOne", 5, hundredQueriesAgainstOne);
  add("TenAlertsAgainstCount", 5, tenAlertsAgainstCount);
}

}  // namespace nostos::bench
