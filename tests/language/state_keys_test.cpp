#include "plans/optimizer/state_keys.h"

#include <gtest/gtest.h>

#include <set>

#include "plans/script/script.h"

namespace nostos {
namespace {

/// The key of the script's last stream. Each script can read `s`.
std::string lastKey(const std::string& text) {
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
  const PlanNodePtr& last = script.declarations.back().stream.node;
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

}  // namespace
}  // namespace nostos
