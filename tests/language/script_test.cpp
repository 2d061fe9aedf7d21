#include "plans/script/script.h"

#include <fmt/format.h>
#include <gmock/gmock.h>

#include <random>

namespace nostos {
namespace {

using ::testing::HasSubstr;

/// With an operator that needs no file.
Catalogue testCatalogue() {
  Catalogue catalogue = Catalogue::builtin();
  catalogue.add(OperatorSpec{.name = "ORIGIN", .minInputs = 0, .maxInputs = 0, .bind = [](const Call& call) {
                               PlanNode node = call.node();
                               node.outputs = {{.schema = {{"ts", Type::Timestamp}, {"v", Type::Long}}}};
                               return node;
                             }});
  return catalogue;
}

Script compile(const std::string& text, const ScriptOptions& options = {}) {
  static const Catalogue catalogue = testCatalogue();
  return compileScript({{"plan.pql", text}}, options, catalogue);
}

std::string errorOf(const std::string& text) {
  try {
    compile(text);
    return "no error";
  } catch (const PlanError& error) {
    return error.cause();
  }
}

std::string loop(std::size_t count, const std::string& body) {
  return fmt::format("#LOOP i 1 UPTO {}\n{}\n#ENDLOOP\n", count, body);
}

TEST(Script, ResultsAreTheStreamsThatNothingConsumes) {
  const Script script = compile("a = ORIGIN() view := ORIGIN() r = ROUTE({predicates=['v > 1']}, a) rest = 1:r");
  std::vector<std::string> results;
  for (const Declaration& declaration : script.declarations) {
    if (declaration.isResult()) results.push_back(declaration.stream.name);
  }
  EXPECT_THAT(results, ::testing::ElementsAre("r", "rest"));
}

TEST(Script, NameHoldsForOneQueryAndSwitchesForAllLaterOnes) {
  const Script script =
      compile("a = ORIGIN()\n#QNAME second\n#DOREWRITE false\n#QUERY\nb = a\n#DOQUERYSHARING false\n#QUERY\nc = b");
  std::vector<std::string> queries;
  queries.reserve(script.queries.size());
  for (const ScriptQuery& query : script.queries)
    queries.push_back(fmt::format("{}/{}/{}", query.name, query.rewrite, query.share));
  EXPECT_THAT(queries, ::testing::ElementsAre("/true/true", "second/false/true", "/false/false"));
  EXPECT_EQ(script.declarations[2].query, 2U);
}

TEST(Script, ReadsStreamsThatWereKnownBefore) {
  const Stream known = compile("old = ORIGIN()").declarations[0].stream;
  const Script script = compile("out = SELECT({predicate='old.v > 1'}, OLD)", {.known = {known}});
  EXPECT_EQ(script.declarations.at(0).stream.node->inputs.at(0).node, known.node);
}

TEST(Script, TakesWindowsLineEnds) {
  EXPECT_EQ(errorOf("#DEFINE N 2\r\n#IF N = 2\r\na = SAMPLE({samplerate=${N}}, ORIGIN())\r\n#ENDIF\r\n"), "no error");
}

TEST(ScriptLimits, Operators) {
  EXPECT_EQ(errorOf(loop(10'000, "s${i} = ORIGIN()")), "no error");
  EXPECT_THAT(errorOf(loop(10'001, "s${i} = ORIGIN()")), HasSubstr("at most 10000 operators"));
}

TEST(ScriptLimits, Chain) {
  const std::string link = "s${i} = SAMPLE({samplerate=1}, s${i-1})";
  EXPECT_EQ(errorOf("s0 = ORIGIN()\n" + loop(999, link)), "no error");
  EXPECT_THAT(errorOf("s0 = ORIGIN()\n" + loop(1000, link)), HasSubstr("a chain may have at most 1000"));
}

TEST(ScriptLimits, ColumnsThatDouble) {
  EXPECT_THAT(errorOf("s0 = ORIGIN()\n" + loop(60, "s${i} = JOIN({predicate='true'}, s${i-1}, s${i-1})")),
              HasSubstr("at most 10000 columns"));
}

TEST(ScriptLimits, Expansion) {
  EXPECT_THAT(errorOf(loop(4'000'000'000, loop(4'000'000'000, ""))), HasSubstr("longer than 8 MiB"));
  EXPECT_THAT(errorOf("#DEFINE A aa\n" + loop(100, "#DEFINE A ${A}${A}")), HasSubstr("longer than 8 MiB"));
  EXPECT_THROW(readScriptFile("/dev/zero"), PlanError);
}

TEST(ScriptLimits, Nesting) {
  EXPECT_THAT(errorOf("a = ORIGIN({name=" + std::string(100'000, '[')), HasSubstr("nested more than 100"));
  EXPECT_THAT(errorOf("a =\n" + loop(1000, "DISTINCT(")), HasSubstr("nested more than 100"));
  EXPECT_THAT(errorOf(fmt::format("{}", fmt::join(std::vector<std::string>(1000, "#IFNDEF A"), "\n"))),
              HasSubstr("nested more than 100"));
  EXPECT_THAT(errorOf("a = ORIGIN({name=[\n" + loop(200'000, "1,")), HasSubstr("at most 100000 values"));
}

TEST(Script, DamagedTextCompilesOrGivesAPlanErrorWithItsPlace) {
  const std::string whole = R"(#DEFINE N 2
a := ORIGIN()
#LOOP i 1 UPTO ${N}
#IF i > 1
b${i} = MAP({expressions=[['eif(v % ${i} = 0, "x\'", toString(ts + 1.5e0))', 'k'], '{v}'], keepInput=false}, a) // note
#ELSE
c = SASE({query='PATTERN SEQ(a+ p[], ~(a n), a q) WHERE skip_till_any_match(p[], q) { [v] AND p[i].v > avg(p[..i-1].v)
  AND (n.v < q.v OR false) } WITHIN 5 s RETURN p[p.LEN-1].ts AS t, count(p[])'}, 0:a)
#ENDIF
#ENDLOOP
)";
  std::mt19937 random(1);
  std::size_t refused = 0;
  for (int round = 0; round < 5000; ++round) {
    std::string text = whole;
    const std::size_t at = random() % text.size();
    const std::size_t removed = random() % 6;
    const std::size_t from = random() % whole.size();
    text.replace(at, removed, whole.substr(from, random() % 4));
    try {
      compile(text);
    } catch (const PlanError& error) {
      ++refused;
      ASSERT_NE(error.place().file, nullptr) << error.what() << "\n" << text;
    }
  }
  EXPECT_GT(refused, 1000U);
}

}  // namespace
}  // namespace nostos
