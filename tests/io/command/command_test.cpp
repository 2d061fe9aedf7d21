// `nostos generate`, `nostos peek` and the example plans, as a user runs them.
#include <algorithm>

#include "tests/io/support.h"

namespace nostos {
namespace {

const std::string kQueries = " " NOSTOS_SOURCE_DIR "/plans/examples/debs2012/query1.pql " NOSTOS_SOURCE_DIR
                             "/plans/examples/debs2012/query2.pql";

/// The standard output of a shell command that must succeed.
std::string shell(const std::string& command) {
  const std::string line = fmt::format("cd {} && nostos() {{ {} \"$@\"; }} && ({}) >stdout 2>stderr", scratchPath(""),
                                       NOSTOS_COMMAND, command);
  EXPECT_EQ(std::system(line.c_str()), 0) << command << readFile(scratchPath("stderr"));
  return readFile(scratchPath("stdout"));
}

TEST(Generate, EveryFormatAndTransportGivesTheSameResults) {
  const std::string generate = "nostos generate debs2012 --rows 60000";
  const std::string run = "nostos run" + kQueries + " --output-dir results --stats stats.json";
  const std::string show = " && tail -n +1 results/*";
  const std::string fromFile = shell(generate + " -o plant.tsv && " + run + " -D INPUT=plant.tsv" + show);
  for (const char* result : {"alarm_a", "trend_a", "violations", "power"}) {
    EXPECT_GT(std::ranges::count(readFile(scratchPath(fmt::format("results/{}.csv", result))), '\n'), 3) << result;
  }
  EXPECT_THAT(readFile(scratchPath("stats.json")), HasSubstr("\"late\": 5"));
  EXPECT_TRUE(shell(generate + " | " + run + show) == fromFile);
  EXPECT_TRUE(shell(generate + " --format protobuf -o plant.pb && " + run + " -D INPUT=plant.pb -D FORMAT=protobuf" +
                    show) == fromFile);
  EXPECT_TRUE(
      shell(fmt::format("{0} --format protobuf --speed 5000 --connect {1} & {2} -D PORT={1} -D FORMAT=protobuf{3}",
                        generate, freeAddress().port, run, show)) == fromFile);
}

TEST(Generate, TheSeedDecidesTheBytes) {
  const std::string first = shell("nostos generate debs2012 --rows 1 --seed 7");
  EXPECT_EQ(std::ranges::count(first, '\t'), 55);
  EXPECT_EQ(shell("nostos generate debs2012 --rows 1 --seed 7"), first);
  EXPECT_NE(shell("nostos generate debs2012 --rows 1 --seed 8"), first);
}

TEST(Peek, PrintsAPlanThatRuns) {
  const auto read = [](const char* text, const std::string& flags = "") {
    writeFile("my data.txt", text);
    return shell("nostos peek 'my data.txt' " + flags + " >plan.pql && nostos run plan.pql --intervals");
  };
  EXPECT_EQ(read("Export\nTime;It's\n1970-01-02;2,5\n"),
            "Time,It's,valid_from,valid_to\n1970-01-02T00:00:00Z,2.5,1970-01-02T00:00:00Z,\n");
  EXPECT_THAT(read("1970-01-02\t${x}\x1b\n"), HasSubstr("c1,c2,valid_from,valid_to\n1970-01-02T00:00:00Z,${x}"));
  EXPECT_THAT(readFile(scratchPath("plan.pql")), HasSubstr("\\x1b"));
  EXPECT_THAT(read("{\"ts\":1700000000,\"a\":{\"b\":1}}\n"),
              HasSubstr("ts,a.b,valid_from,valid_to\n2023-11-14T22:13:20Z,1,"));
  EXPECT_THAT(read("day,v\n02/01/1970,1\n", "--date-format dd/MM/yyyy"), HasSubstr("1970-01-02T00:00:00Z,1,1970"));
}

TEST(Results, APipeIsReadWithAnInferredSchemaAndShownAsATable) {
  writeFile("plan.pql", "s = CSVFILESOURCE({filename='-', header=true})");
  EXPECT_EQ(shell("printf 'n,s\\n1,a\\033b\\n' | nostos run plan.pql --format table"),
            "         n  s\n----------  ----------------\n         1  a\\x1bb\n");
}

}  // namespace
}  // namespace nostos
