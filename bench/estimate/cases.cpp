#include "bench/estimate/cases.h"

#include <fmt/format.h>
#include <fmt/os.h>

#include <random>

#include "bench/process.h"

namespace nostos::bench {
namespace {

constexpr int kSampleSeconds = 30;
constexpr int kTableRows = 20'000;

/// A shipped plan on what `nostos generate` gives for it.
Case example(int seed, const std::string& name, const std::string& plan, const std::string& generate,
             const std::string& source, const std::string& output) {
  const std::string path = dataPath(fmt::format("{}_{}.txt", source, seed));
  shell(fmt::format("{} generate {} --seed {} --output {}", nostosCommand(), generate, seed, shellWord(path)));
  return {name,
          {.plan = "#INCLUDE " + plan,
           .outputs = {output},
           .defines = {{"INPUT", path}},
           .path = NOSTOS_SOURCE_DIR "/plans/examples/case"}};
}

/// Evenly spaced rows. `v` is random below 100. Of four hosts, the last is silent in every other second.
std::string source(int seed, const std::string& name, int rate, const std::string& settings) {
  const std::string path = dataPath(fmt::format("{}{}_{}.csv", name, rate, seed));
  std::mt19937_64 random(name[0] + rate + 1'000'000 * seed);
  auto file = fmt::output_file(path);
  for (std::int64_t row = 0; row < std::int64_t{rate} * kSampleSeconds; ++row)
    file.print("{},{},{}\n", row * 1'000'000 / rate, row % (row / rate % 2 == 0 ? 4 : 3), random() % 100);
  return fmt::format(
      "{0} := CSVFILESOURCE({{source='{0}', filename='{1}', baseTimeUnit='MICROSECONDS', {2}"
      "schema=[['ts', 'StartTimestamp'], ['host', 'Long'], ['v', 'Long']]}})\n",
      name, path, settings);
}

std::string table() {
  const std::string path = dataPath("limits.csv");
  auto file = fmt::output_file(path);
  for (int row = 0; row < kTableRows; ++row) file.print("{}\n", row);
  return fmt::format("limits := CSVFILESOURCE({{source='limits', filename='{}', schema=[['id', 'Long']]}})\n", path);
}

std::string meanOver(const std::string& window) {
  return "AGGREGATE({aggregations=[['AVG', 'v', 'mean']]}, " + window + ")";
}

void addMadeUp(std::vector<Case>& cases, int seed, int rate) {
  const auto add = [&](const std::string& name, const std::string& out, const std::string& settings = "") -> Case& {
    return cases.emplace_back(
        Case{name, {.plan = source(seed, "a", rate, settings) + "out = " + out + "\n", .outputs = {"out"}}});
  };
  const auto addSql = [&](const std::string& name, const std::string& statement,
                          const std::string& settings = "") -> Case& {
    return cases.emplace_back(
        Case{name, {.plan = source(seed, "a", rate, settings) + "#PARSER SQL\n" + statement, .outputs = {"out"}}});
  };
  const auto alsoReads = [](Case& each, const std::string& declaration) { each.query.plan.insert(0, declaration); };
  const std::string slowFeed = source(seed, "b", rate / 10, "");
  const std::string tumbling = meanOver("TIMEWINDOW({size='500ms', slide='500ms'}, a)");
  add("Mean, tumbling", tumbling);
  add("Mean, tumbling, with lateness", tumbling, "lateness='300ms', ");
  add("Mean, sliding", meanOver("TIMEWINDOW({size='500ms'}, a)"));
  add("Mean, sliding, strictly increasing", meanOver("TIMEWINDOW({size='500ms'}, a)"), "strictlyIncreasing=true, ");
  add("Filter", "SELECT({predicate='v >= 90'}, a)");
  add("Pattern",
      "SASE({query='PATTERN SEQ(a x, a y, a z) WHERE [host] AND y.v > x.v AND z.v > y.v WITHIN 1 seconds RETURN z.v'}, "
      "a)");
  add("Timeout", "TIMEOUT({after='400ms', group_by=['host']}, a)");
  alsoReads(add("Join with a feed a tenth as fast",
                "JOIN({predicate='a.host = b.host'}, TIMEWINDOW({size='2s'}, b), TIMEWINDOW({size='2s'}, a))"),
            slowFeed);
  alsoReads(add("Join that scans a table", "JOIN({predicate='id % 10000 + v < 100'}, limits, a)"), table());
  addSql("OVER, lag",
         "CREATE QUERY out AS SELECT v FROM a QUALIFY v > lag(v) OVER (PARTITION BY host ORDER BY ts) + 50");
  addSql("OVER, lead", "CREATE QUERY out AS SELECT lead(v, 3) OVER (ORDER BY ts) AS later FROM a");
  alsoReads(
      addSql("As-of join", "CREATE QUERY out AS SELECT a.v FROM a ASOF JOIN b ON a.host = b.host AND a.ts >= b.ts"),
      slowFeed);
  addSql("MATCH_RECOGNIZE",
         "CREATE QUERY out AS SELECT * FROM a MATCH_RECOGNIZE (PARTITION BY host ORDER BY ts MEASURES last(v) AS top "
         "PATTERN (UP{2,} DOWN) DEFINE UP AS v > prev(v), DOWN AS v < prev(v))");
  addSql("Alert", "CREATE ALERT out ON a PER host FIRE WHEN v >= 80");
  addSql("Alert that holds, with lateness", "CREATE ALERT out ON a FIRE WHEN v >= 0 FOR 400 MILLISECONDS",
         "lateness='200ms', ");
}

}  // namespace

std::vector<Case> estimateCases(int seed) {
  std::vector<Case> cases;
  const auto atSpeeds = [&](Case each, std::initializer_list<double> speeds) {
    for (const double speed : speeds) {
      each.speed = speed;
      cases.push_back(each);
    }
  };
  const std::string debs = "debs2012 --rows 40000";
  atSpeeds(example(seed, "DEBS 1, trend", "debs2012/query1.pql", debs, "plant", "trend_a"), {10, 100});
  atSpeeds(example(seed, "DEBS 1, alarm", "debs2012/query1.pql", debs, "plant", "alarm_a"), {30, 100});
  atSpeeds(example(seed, "DEBS 2, power", "debs2012/query2.pql", debs, "plant", "power"), {30, 100});
  Case violations = example(seed, "DEBS 2, violations", "debs2012/query2.pql", debs, "plant", "violations");
  violations.setGap = kSecond;
  atSpeeds(violations, {50, 100});
  atSpeeds(example(seed, "Market feed", "market_feed.pql", "market_feed", "ticks", "slow"), {20, 60});
  atSpeeds(example(seed, "Port scan", "port_scan.pql", "port_scan", "packets", "scans"), {50, 150});
  for (const int rate : {20, 200, 2000}) addMadeUp(cases, seed, rate);
  return cases;
}

}  // namespace nostos::bench
