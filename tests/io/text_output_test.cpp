#include <filesystem>

#include "nostos/engine.h"
#include "tests/io/support.h"

namespace nostos {
namespace {

std::string source() {
  const std::string path = writeFile("values.csv", "1,0.1,\"\",1\n2,NaN,\"a,\"\"b\n\",\n3,-inf,=1+1,0\n4,1e21,-5,1\n");
  return "CSVFILESOURCE({filename='" + path +
         "', schema=[['ts','StartTimestamp'],['x','Double'],['@s','String'],['on','Boolean']]})";
}

std::string written(const std::string& parameters) {
  runPlan(fmt::format("out = SENDER({{transport='File', filename='{}', {}}}, {})", scratchPath("out"), parameters,
                      source()));
  return readFile(scratchPath("out"));
}

TEST(TextOutput, CsvKeepsNullsStringsAndFormulasApart) {
  EXPECT_EQ(written("protocol='CSV', timeFormat='number', intervals=true"),
            "ts,x,'@s,on,valid_from,valid_to\n1,0.1,\"\",true,1,\n2,NaN,\"a,\"\"b\n\",,2,\n3,-Infinity,'=1+1,false,3,"
            "\n4,1e+21,-5,true,4,\n");
  EXPECT_THAT(written("protocol='CSV', rawText=true, delimiter=':'"),
              HasSubstr("\"1970-01-01T00:00:00.003Z\":-Infinity:=1+1:false\n"));
}

TEST(TextOutput, JsonIsOneValidObjectALine) {
  EXPECT_THAT(written("protocol='JSON'"),
              HasSubstr(R"({"ts":"1970-01-01T00:00:00.002Z","x":"NaN","@s":"a,\"b\n","on":null})"
                        "\n"));
}

TEST(TextOutput, AppendingWritesNoSecondHeader) {
  const std::string once = written("protocol='CSV'");
  EXPECT_EQ(written("protocol='CSV', append=true"), once + once.substr(once.find('\n') + 1));
}

TEST(TextOutput, AFileIsCutToItsSavedLength) {
  const PlanNodePtr node =
      compileLast(fmt::format("out = FILESINK({{file='{}'}}, {})", scratchPath("saved"), source()));
  std::unique_ptr<Sink> sink = node->sink->open({});
  EXPECT_THROW(node->sink->open({}), IoError);
  sink->close();
  std::string saved;
  Archive::saveTo(saved)(*sink);
  appendToFile(scratchPath("saved"), "written after the checkpoint");
  sink = node->sink->open({});
  Archive::loadFrom(saved)(*sink);
  sink->close();
  EXPECT_EQ(readFile(scratchPath("saved")), "ts,x,'@s,on\n");
}

TEST(TextOutput, RefusesToOverwriteItsInputAndReportsAFullDisk) {
  const std::string plan =
      fmt::format("out = CSVFILESINK({{filename='{}'}}, {})", scratchPath("./values.csv"), source());
  EXPECT_THAT([&] { Engine().add({.plan = plan}); }, testing::ThrowsMessage<PlanError>(HasSubstr("overwrite")));
  EXPECT_THROW(runPlan("out = CSVFILESINK({filename='/dev/full'}, " + source() + ")"), IoError);
}

}  // namespace
}  // namespace nostos
