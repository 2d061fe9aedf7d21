#include <absl/strings/str_replace.h>
#include <absl/strings/str_split.h>
#include <gtest/gtest.h>

#include <set>

#include "plans/optimizer/partitioning.h"
#include "plans/optimizer/state_keys.h"
#include "plans/script/script.h"

namespace nostos {
namespace {

/// That of the script's last stream. Each script can read `s`.
PlanNodePtr lastNode(const std::string& text) {
  Catalogue catalogue = Catalogue::builtin();
  catalogue.add(OperatorSpec{.name = "ORIGIN", .minInputs = 0, .maxInputs = 0, .bind = [](const Call& call) {
                               PlanNode node = call.node();
                               node.outputs = {{.schema = {{"ts", Type::Timestamp}, {"k"}, {"v"}}}};
                               return node;
                             }});
  catalogue.add(
      OperatorSpec{.name = "OWN", .parameters = {{"column"}, {"after"}, {"mode"}}, .bind = [](const Call& call) {
                     call.columns("column");
                     call.duration("after");
                     return call.node();
                   }});
  const Script script = compileScript({{"plan.pql", "s := ORIGIN()\n" + text}}, {}, catalogue);
  return script.declarations.back().stream.node;
}

std::string lastKey(const std::string& text) {
  const PlanNodePtr last = lastNode(text);
  return stateKeys({last}, [](const PlanNode& /*source*/) { return "source"; }).at(last.get());
}

TEST(StateKeys, FollowTheMeaningAndNotTheSpelling) {
  const std::string sql = "#PARSER SQL\n#QUERY\n";
  const std::string renamed = "r := RENAME({aliases=['time', 'key', 'value']}, s)\n";
  const std::string swapped = "r := RENAME({aliases=['ts', 'v', 'k']}, s)\n";
  const std::vector<std::vector<std::string>> meanings{
      {"a = AGGREGATE({aggregations=[['SUM', 'v+1', 'n']], group_by=['k']}, TIMEWINDOW({size=60000}, s))",
       renamed + "w := WINDOW({type='time', size=[1, 'MINUTES']}, r)\n"
                 "b = aggregate({group_by='KEY', aggregations=['sum', 'r.value + 1', 'total'], name='x'}, w)",
       sql + "SELECT k, sum(v + 1) FROM s [RANGE 60 SECONDS] GROUP BY k",
       sql + "SELECT t.k AS a, sum(t.v+1) AS b FROM s [RANGE 1 MINUTE] AS t GROUP BY a"},
      {"a = AGGREGATE({aggregations=[['SUM', 'v+1', 'n']], group_by=['k']}, TIMEWINDOW({size=60001}, s))"},
      {"a = AGGREGATE({aggregations=[['MAX', 'v+1', 'n']], group_by=['k']}, TIMEWINDOW({size=60000}, s))"},
      {swapped + "a = AGGREGATE({aggregations=[['SUM', 'v+1', 'n']], group_by=['k']}, TIMEWINDOW({size=60000}, r))"},
      {sql + "SELECT * FROM s [NOW] a JOIN s [ROWS 2] b ON a.k = b.k",
       sql + "SELECT * FROM s [NOW] x, s [ROWS 2] y WHERE x.k=y.k"},
      {sql + "SELECT * FROM s [NOW] a JOIN s [ROWS 2] b ON a.k = b.v"},
      {"a = STATEMAP({expressions=[['__last_1.v', 'a']], keepInput=false}, s)",
       renamed + "a = STATEMAP({expressions=['__last_1.value']}, r)"},
      {"a = STATEMAP({expressions=[['__last_2.v', 'a']]}, s)"},
      {"a = SASE({query='PATTERN SEQ(s a, s b) WHERE [k] AND b.v > a.v WITHIN 1 minute RETURN a.v AS x'}, s)",
       renamed + "a = SASE({query='PATTERN SEQ(r p,r q) WHERE [key] AND q.value>p.value WITHIN 60 seconds "
                 "RETURN p.value'}, r)"},
      {"a = SASE({query='PATTERN SEQ(s a, s b) WHERE [k] AND b.v > a.v WITHIN 2 minutes RETURN a.v AS x'}, s)"},
      {"a = SASE({query='PATTERN SEQ(s a, s b) WHERE [k] AND b.v < a.v WITHIN 1 minute RETURN a.v AS x'}, s)"},
      {"a = OWN({column='v', after=1000, mode='x'}, s)",
       renamed + "a = OWN({column='value', after='1s', mode='x'}, r)"},
      {"a = OWN({column='v', after=1000, mode='y'}, s)"},
  };
  std::set<std::string> keys;
  for (const std::vector<std::string>& spellings : meanings) {
    EXPECT_TRUE(keys.insert(lastKey(spellings[0])).second) << spellings[0];
    for (const std::string& spelling : spellings) EXPECT_EQ(lastKey(spelling), lastKey(spellings[0])) << spelling;
  }
}

/// $T, $K and $V are the columns, $S the input, $N a result's name and $D a minute. Each #a|b# is a choice
/// between two values that mean something else.
TEST(StateKeys, HoldForEveryStatefulOperator) {
  const std::vector<std::string> calls{
      "TOPK({k=#2|3#, scoringFunction='$V', descending=#true|false#, group_by=['#$K|$V#']}, $S)",
      "CHANGEDETECT({attr=['#$V|$T#'], group_by=['$K'], deliverFirstElement=#true|false#}, $S)",
      "CHANGEDETECT({attr=['$V'], tolerance=#1|2#, relativeTolerance=#true|false#}, $S)",
      "TIMEOUT({after=#$D|5#, group_by=['#$K|$V#']}, $S)",
      "SAMPLE({samplerate=#2|3#}, $S)",
      "TIMESTAMP({start='#$T|$V#', lateness=#$D|5#}, $S)",
      "ELEMENTWINDOW({size=#2|3#, partition=['#$K|$V#']}, $S)",
      "SESSIONWINDOW({threshold=#$D|5#, maxDuration=#7|8#, partition=['#$K|$V#']}, $S)",
      "PREDICATEWINDOW({start='$V > #1|2#', end='$V < #0|1#', sameStartTime=#true|false#}, $S)",
      "EACHHOP({size=#$D|5#, slide=#1|5#, attributes=['$N', 'e']}, $S)",
      "REGRESSION({x='#$T|$K#', y='$V'}, $S)",
      "AGGREGATE({aggregations=[['#P90|P99#', '$V', '$N']], fillEmpty=#$D|5#}, TIMEWINDOW({size=5, slide=5}, $S))",
      "#JOIN|LEFTJOIN#({predicate='#$K|$V# = w'}, $S, o)",
      "EXISTENCE({type='#EXISTS|NOT_EXISTS#', predicate='#$K|$V# = w'}, $S, o)",
      "ENRICH({predicate='$K = w', group_by=['#$K|$V#'], outer=#true|false#}, $S, o)",
      "BUFFEREDFILTER({predicate='w > #1|2#', bufferTime=#$D|5#, deliverTime=#1|2#}, $S, o)",
      "#INTERSECTION|DIFFERENCE#($S, o)",
      "DISTINCT(PROJECT({attributes=['#$K|$V#']}, $S))",
  };
  using Spelling = std::vector<std::pair<std::string, std::string>>;
  const Spelling plain{{"$T", "ts"}, {"$K", "k"}, {"$V", "v"}, {"$S", "s"}, {"$N", "n"}, {"$D", "60000"}};
  const Spelling other{{"$T", "at"}, {"$K", "KEY"}, {"$V", "r.x"}, {"$S", "r"}, {"$N", "m"}, {"$D", "'1 minute'"}};
  std::set<std::string> keys;
  for (const std::string& call : calls) {
    const std::vector<std::string> pieces = absl::StrSplit(call, '#');
    for (std::size_t changed = 0; changed < pieces.size(); changed += changed == 0 ? 1 : 2) {
      std::string text =
          "r := RENAME({aliases=['at', 'key', 'x']}, s)\no := RENAME({aliases=['u', 'w', 'z']}, s)\na = ";
      for (std::size_t i = 0; i < pieces.size(); ++i) {
        const std::size_t bar = pieces[i].find('|');
        text += i % 2 == 1 && i == changed ? pieces[i].substr(bar + 1) : pieces[i].substr(0, bar);
      }
      const std::string key = lastKey(absl::StrReplaceAll(text, plain));
      EXPECT_TRUE(keys.insert(key).second) << text;
      EXPECT_EQ(lastKey(absl::StrReplaceAll(text, other)), key) << text;
    }
  }
}

TEST(Partitioning, FollowsTheKeysOfAWholeChain) {
  const auto columnsFor = [](const std::string& query) {
    std::vector<std::size_t> columns;
    for (const Partitioning& way : divideByKeys(lastNode("#PARSER SQL\n#QUERY\n" + query)).ways) {
      columns.push_back(way.bySource.begin()->second);
    }
    return columns;
  };
  using Columns = std::vector<std::size_t>;
  EXPECT_EQ(columnsFor("SELECT v + 1 FROM s WHERE v > 0"), (Columns{0, 1, 2}));
  EXPECT_EQ(columnsFor("SELECT count(*) FROM s [RANGE 4 SLIDE 4] GROUP BY k, v"), (Columns{1, 2}));
  EXPECT_EQ(columnsFor("SELECT count(*) FROM s [PARTITION BY k ROWS 2] GROUP BY k, v"), Columns{1});
  EXPECT_EQ(columnsFor("SELECT count(*) FROM s [ROWS 2] GROUP BY k"), Columns{});
  EXPECT_EQ(columnsFor("SELECT count(*) FROM s [NOW] a JOIN s [NOW] b ON a.k = b.k GROUP BY b.k"), Columns{1});
  EXPECT_EQ(columnsFor("SELECT count(*) FROM s [NOW] a JOIN s [NOW] b ON a.k = b.k GROUP BY b.v"), Columns{});
  EXPECT_EQ(columnsFor("SELECT 1 FROM s [NOW] a JOIN s [NOW] b ON a.k = b.v"), Columns{});
}

}  // namespace
}  // namespace nostos
