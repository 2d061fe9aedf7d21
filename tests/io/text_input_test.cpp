#include "connectors/kit/input_limits.h"
#include "operators/text/time_text.h"
#include "tests/io/support.h"

namespace nostos {
namespace {

const std::string kTemps = "schema=[['ts','StartTimestamp'],['temp','Double']]";
const std::string kHeaded = "header=true, " + kTemps;
const std::string kTimes = "schema=[['ts','StartTimestamp']]";
const std::string kNotes = "schema=[['ts','StartTimestamp'],['note','String']]";

TEST(IsoTime, ReadsAndWrites) {
  EXPECT_EQ(parseIsoTime("1970-01-02 00:00:01.5+01:00"), 23 * kHour + 1500 * kMillisecond);
  EXPECT_EQ(isoTimeText(-1), "1969-12-31T23:59:59.999999999Z");
  EXPECT_EQ(isoTimeText(*parseIsoTime("2024-02-29T10:00:00.250Z")), "2024-02-29T10:00:00.250Z");
  for (const char* wrong : {"2023-02-29", "2024-01-01T25:00", "9999-01-01", "2024-1-1"}) {
    EXPECT_EQ(parseIsoTime(wrong), std::nullopt) << wrong;
  }
}

TEST(CsvInput, ReadsFilesAsPeopleSaveThem) {
  for (const char* text : {"ts,temp\n1,21.5\n2,\n", "\xef\xbb\xbf\"TS\",\" Temp \"\r\n1, 21.5 \r\n2,\"\"\r\n,\r\n",
                           "Export \"one\n\ntemp;ts\n21,5;1\n;2", "sep=|\rts|x|temp\r1|\"a|\rb\"|+21.5\r2||\r",
                           "ts\ttemp\t\n1\t2.15e1\t\n \n2\t\n"}) {
    const Recording read = readBytes(text, kHeaded);
    EXPECT_THAT(read.rows(), ElementsAre("1: 21.5", "2: null")) << text << read.error;
  }
  EXPECT_THAT(readBytes("anything\n1,2,more\n", "readFirstLine=false, " + kTemps).rows(), ElementsAre("1: 2"));
  EXPECT_EQ(readBytes("\n", kHeaded).error, "");
}

TEST(CsvInput, FollowsRfc4180) {
  EXPECT_THAT(readBytes("1,\"a,\"\"b\"\"\r\nc\"\n2,\"\"\n3,\n4,5\" pipe\n", kNotes).rows(),
              ElementsAre("1: <a,\"b\"\r\nc>", "2: <>", "3: null", "4: <5\" pipe>"));
}

TEST(CsvInput, ReadsWholeNumbersExactly) {
  const std::string longs = "schema=[['n','Long']]";
  EXPECT_THAT(readBytes("0071\n-9223372036854775808\n9223372036854775807\n1234567890123\n3.0\n", longs).rows(),
              ElementsAre("-: 71", "-: -9223372036854775808", "-: 9223372036854775807", "-: 1234567890123", "-: 3"));
  for (const char* wrong : {"9223372036854775808", "1.5", "1.000", "1.7E+12", "12a", "0x10"}) {
    EXPECT_THAT(readBytes(wrong, longs).error, HasSubstr(wrong));
  }
}

TEST(CsvInput, ErrorsNameThePlaceAndTheRemedy) {
  const Recording read = readBytes("ts,x,temp\n1,\"\n\",2\n2,,high\n3,,4\n", kHeaded);
  EXPECT_THAT(read.rows(), ElementsAre("1: 2"));
  EXPECT_THAT(read.error, AllOf(HasSubstr("in:4:"), HasSubstr("'temp'"), HasSubstr("'high'"), HasSubstr("Double")));
  const std::vector<std::array<std::string, 3>> cases{
      {"ts,temp\n1,1,022.5\n", kHeaded, "found 3"},
      {"ts,temp\n1\n", kHeaded, "found 1"},
      {"ts,tmp\n", kHeaded, "did you mean 'tmp'"},
      {"ts,temp,temp\n", kHeaded, "twice"},
      {"ts,temp\n", kTemps, "header=true"},
      {",5\n", kTemps, "the row's time"},
      {"1,1e999\n", kTemps, "1e999"},
      {"1,\"2,5\"\n", kTemps, "decimalMark"},
      {"45356.4166666667\n", kTimes, "spreadsheet"},
      {"ts;temp;x\n1;1.200;2\n2;1.200;2,5\n", kHeaded, "in:3: column 'temp': expected a decimal comma"},
      {"1329929188967032000\n", kTimes, "baseTimeUnit"},
      {"05/03/2024 10:00\n", kTimes, "dateFormat"},
      {"1,\"open\n2,x\n", kNotes, "in:1: a quoted field"},
      {"1,caf\xe9\x1b\n", kNotes, "'caf\\xe9\\x1b'; set encoding"},
      {"\xff\xfe\x31", kNotes, "UTF-16"},
      {"1," + std::string(2 * kMaxRecordBytes, 'x'), kNotes, "limit"}};
  for (const auto& [text, parameters, says] : cases) EXPECT_THAT(readBytes(text, parameters).error, HasSubstr(says));
}

TEST(CsvInput, OneBadRecordCostsOneRecord) {
  const std::string text = "1,a\nx,b\n3,\"c\n4,d\n5," + std::string(3 * kMaxRecordBytes, 'x') + "\r\n6,\"f\"\nx\n";
  // An encoding makes the source read from front to back.
  for (const char* how : {"", "encoding='latin1', "}) {
    const Recording read = readBytes(text, how + ("onError='skip', " + kNotes));
    EXPECT_THAT(read.rows(), ElementsAre("1: <a>", "4: <d>", "6: <f>"));
    EXPECT_THAT(read.ports[2], ElementsAre(HasSubstr("1: 2 <x,b> <column 'ts'"), HasSubstr("1: 3 <3,\"c>"),
                                           HasSubstr("4: 5 <5,xxx"), HasSubstr("6: 7 <x>")));
    EXPECT_EQ(read.counts.malformed, 4);
  }
}

TEST(CsvInput, ReadsTimes) {
  EXPECT_THAT(readBytes("-0.0005\n1.25\n", "baseTimeUnit='SECONDS', " + kTimes).rows(), ElementsAre("-1:", "1250:"));
  EXPECT_THAT(
      readBytes("02.01.1970 01:00:00.5 PM\n", "dateFormat='dd.MM.yyyy hh:mm:ss.S a', timezone='+13:00', " + kTimes)
          .rows(),
      ElementsAre("86400500:"));
  EXPECT_THAT(readBytes("19700102\n", "dateFormat='yyyyMMdd', " + kTimes).rows(), ElementsAre("86400000:"));
  EXPECT_THAT(
      readBytes("1970-01-01T01:00:01.25+01:00\n1970-01-01T01:00:02.50+01:00\n1970-01-01T01:00:02.50+00:00\n", kTimes)
          .rows(),
      ElementsAre("1250:", "2500:", "3602500:"));
  EXPECT_THAT(readBytes("1970-01-01T00:00:01Z\n1970-01-01T00:00:61Z\n", kTimes).error, HasSubstr("in:2:"));
  EXPECT_THAT(planError("s = CSVFILESOURCE({filename='f', dateFormat='yyyy-mm-dd', " + kTimes + "})"), HasSubstr("MM"));
}

TEST(CsvInput, AsksAboutTheHourThatRepeats) {
  const std::string berlin = "timezone='Europe/Berlin', " + kTimes;
  const char* night = "2024-10-27 02:30:00\n2024-10-27 02:10:00\n2024-10-27 03:00:00\n";
  EXPECT_THAT(readBytes(night, berlin).error, HasSubstr("repeatedTime"));
  EXPECT_THAT(readBytes(night, "repeatedTime='inOrder', " + berlin).rows(),
              ElementsAre("1729989000000:", "1729991400000:", "1729994400000:"));
  EXPECT_THAT(readBytes("2024-03-31 02:30:00\n", berlin).error, HasSubstr("skipped"));
}

TEST(CsvInput, ConvertsEncodings) {
  EXPECT_THAT(readBytes("1,\x80\n", "encoding='windows-1252', " + kNotes).rows(), ElementsAre("1: <€>"));
  EXPECT_THAT(readBytes(std::string_view("\xff\xfe\x31\0,\0\xe9\0", 8), "encoding='UTF-16', " + kNotes).rows(),
              ElementsAre("1: <é>"));
  EXPECT_THAT(readBytes("1,a\n2,\x81\n", "encoding='windows-1252', " + kNotes).error, HasSubstr("in:2:"));
}

TEST(CsvInput, InfersTypesThatLoseNothing) {
  const char* text = "Title;;;;\nts;n;x;zip;on\n1;1;1;00501;true\n2;;2,5;10001;FALSE\n";
  EXPECT_THAT(readBytes(text, "header=true, time='ts'").rows(),
              ElementsAre("1: 1 1 <00501> 1", "2: null 2.5 <10001> 0"));
  EXPECT_THAT(readBytes(text, "header=true").rows(), ElementsAre("-: 1 1 1 <00501> 1", "-: 2 null 2.5 <10001> 0"));
}

TEST(CsvInput, SetsIntervalsAndCountsEmptyOnes) {
  const Recording read = readBytes("1,5\n9,9\n2,\n", "schema=[['a','StartTimestamp'],['b','EndTimestamp']]");
  EXPECT_THAT(read.rows(), ElementsAre("1: until 5", "2:"));
  EXPECT_EQ(read.counts.empty, 1);
}

TEST(JsonInput, MatchesMembersByDottedName) {
  const std::string schema = "onError='skip', schema=[['ts','StartTimestamp'],['at.host','String'],['v','Double']]";
  const Recording read = readBytes(R"({"V":1,"at":{"host":"é","x":[]},"ts":1}

{"ts":"1970-01-01T00:00:01Z","at.host":{"a":1},"v":null}
{"ts":2000,"v":"high"}
{"ts":2000,"v":1,"v":2}
{"v":1}
[1]
{"ts":2000.5,"v":"2.5"}
{"ts":3000,"x":)" + std::string(100, '[') +
                                       std::string(100, ']') + "}",
                                   schema, "JSON");
  EXPECT_THAT(read.rows(), ElementsAre("1: <é> 1", "1000: <{\"a\":1}> null", "2000: null 2.5"));
  EXPECT_THAT(read.ports[2], ElementsAre(HasSubstr("'high'"), HasSubstr("not two"), HasSubstr("time"),
                                         HasSubstr("object"), HasSubstr("64 deep")));
  EXPECT_THAT(readBytes("{\"t\":1,\"a\":{\"b\":1}}\n{\"t\":2,\"a\":{\"b\":1.5},\"c\":true}", "time='t'", "JSON").rows(),
              ElementsAre("1: 1 null", "2: 1.5 1"));
}

TEST(JsonInput, AWholeNumberWithAPointIsExactOrRefused) {
  const auto read = [](const char* line) { return readBytes(line, "schema=[['n','Long']]", "JSON"); };
  EXPECT_THAT(read(R"({"n":9007199254740991.0})").rows(), ElementsAre("-: 9007199254740991"));
  EXPECT_THAT(read(R"({"n":9007199254740993.0})").error, HasSubstr("loses digits"));
}

TEST(CsvInput, KeepsALastLetterThatAnAccentCouldFollow) {
  EXPECT_THAT(readBytes("text\nba", "header=true, encoding='windows-1258'").rows(), ElementsAre("-: <ba>"));
}

TEST(SourceOptions, AreCheckedWhereverTheyStand) {
  const auto error = [](const std::string& more) {
    return planError("s = ACCESS({transport='File', protocol='JSON', filename='f', " + kTimes + ", " + more + "})");
  };
  EXPECT_EQ(error("wrapper='GenericPull', options=[['LATENESS', 3]]"), "");
  EXPECT_THAT(error("options=[['latenes', 3]]"), HasSubstr("did you mean 'lateness'"));
  EXPECT_THAT(error("options=[['filename', 'g']]"), HasSubstr("twice"));
  EXPECT_THAT(error("port=1"), HasSubstr("does not apply"));
  EXPECT_THAT(error("timezone='Mars/Olympus'"), HasSubstr("time zone"));
}

}  // namespace
}  // namespace nostos
