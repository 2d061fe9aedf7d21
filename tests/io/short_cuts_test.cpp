// Each short cut of the decoders and encoders, against the general way.
#include <random>

#include "connectors/kit/fast_writing.h"
#include "connectors/kit/nearby_times.h"
#include "connectors/kit/number_runs.h"
#include "connectors/kit/number_text.h"
#include "tests/io/support.h"

namespace nostos {
namespace {

std::string_view withPadding(const std::string& text, Buffer<char>& buffer) {
  buffer.clear();
  buffer.append(text.data(), text.size());
  return padded(buffer);
}

template <class Choices>
auto oneOf(std::mt19937_64& random, const Choices& choices) {
  return choices[random() % choices.size()];
}

TEST(ShortCuts, ReadNumbersAsTheGeneralReaderDoes) {
  std::mt19937_64 random(1);
  Buffer<char> buffer;
  int taken = 0;
  for (int round = 0; round < 40'000; ++round) {
    std::string text = random() % 3 == 0 ? "-" : "";
    for (std::size_t count = random() % 20; count > 0; --count) text += static_cast<char>('0' + random() % 10);
    for (std::size_t count = random() % 3; count > 0; --count)
      text.insert(random() % (text.size() + 1), 1, oneOf(random, std::string_view("......-e \xff/:")));
    const std::string_view bytes = withPadding(text, buffer);
    if (double real = 0; readShortDecimal(bytes.data(), bytes.size(), '.', real)) {
      ASSERT_EQ(fmt::to_string(real), fmt::to_string(parseReal(text).value_or(NAN))) << text;
      ++taken;
    }
    if (std::int64_t whole = 0; readSignedDigits(bytes.data(), bytes.size(), whole)) {
      ASSERT_EQ(whole, parseWholeNumber(text)) << text;
    }
    NumberRun run{.count = 1, .texts = {loadWord<std::uint64_t>(buffer.data())}, .sizes = {text.size()}};
    std::int64_t word = 0;
    const bool isShort = text.size() <= sizeof word;
    double real = 0;
    ASSERT_EQ(readRealRun(run, '.', &word), isShort && readShortDecimal(bytes.data(), bytes.size(), '.', real)) << text;
    if (readRealRun(run, '.', &word)) {
      ASSERT_EQ(word, std::bit_cast<std::int64_t>(real)) << text;
    }
    if (readIntegerRun(run, &word)) {
      ASSERT_EQ(word, parseWholeNumber(text)) << text;
    }
  }
  EXPECT_GT(taken, 8'000);
}

TEST(ShortCuts, ReadTimesAsTheGeneralReaderDoes) {
  std::mt19937_64 random(2);
  Buffer<char> buffer;
  const TimeReader times;
  int taken = 0;
  for (const char* ending : {"", "Z", "+05:30", " UTC", "-08"}) {
    NearbyTimes nearby(times);
    for (int round = 0; round < 5'000; ++round) {
      std::string text =
          fmt::format("2024-02-{} {:02}:{:02}:{:02}{}{}", 28 + round / 2000, random() % 25, random() % 61,
                      random() % 61, std::string(".0123456789").substr(0, random() % 12), ending);
      if (random() % 10 == 0) text[random() % text.size()] = oneOf(random, std::string_view("0:,.Z -"));
      const std::string_view bytes = withPadding(text, buffer);
      Mismatch mismatch;
      const std::optional<Time> expected = times.fromText(text, mismatch);
      if (Time time = 0; nearby.read(bytes.data(), bytes.size(), time)) {
        ASSERT_EQ(time, expected) << text;
        ++taken;
      } else if (expected) {
        nearby.remember(bytes, *expected);
      }
    }
  }
  EXPECT_GT(taken, 8'000);
}

TEST(ShortCuts, WriteValuesAsTheLibraryDoes) {
  std::mt19937_64 random(3);
  std::array<char, kMostValueBytes> text;
  TimeWriter times;
  for (int round = 0; round < 40'000; ++round) {
    const std::int64_t whole = static_cast<std::int64_t>(random()) >> random() % 64;
    ASSERT_EQ(std::string(text.data(), writeInteger(text.data(), whole)), fmt::to_string(whole));
    const double real = static_cast<double>(whole) / static_cast<double>(oneOf(random, kPowersOfTen));
    ASSERT_EQ(std::string(text.data(), writeReal(text.data(), real)), fmt::to_string(real));
    const Time time = whole / 2 - whole / 2 % oneOf(random, kPowersOfTen);
    ASSERT_EQ(std::string(text.data(), times.write(text.data(), time)), isoTimeText(time));
  }
}

// A short input is read without layouts, so each line by itself is the reference.
TEST(ShortCuts, ReadJsonByItsLayoutAsTheParserDoes) {
  std::mt19937_64 random(4);
  const std::vector<std::string> odd{"null",
                                     "true",
                                     "-0",
                                     "-0.0",
                                     "01",
                                     "1.",
                                     "1e3",
                                     "2.50",
                                     "\"7\"",
                                     "\"\"",
                                     "\"a\\n\"",
                                     "\"\\x\"",
                                     "\"\xc3\xa9\"",
                                     "\"\xc3\"",
                                     "\"\t\"",
                                     "[1]",
                                     "{}",
                                     "NaN",
                                     "nul",
                                     "-",
                                     "9223372036854775808",
                                     "123456789.123456789"};
  const std::string settings =
      "schema=[['ts','StartTimestamp'],['s','String'],['at.x','Double'],['n','Long'],['on','Boolean']], onError='skip'";
  std::string all;
  Lines expected;
  for (int row = 0; row < 400; ++row) {
    const auto value = [&](const std::string& usual) { return random() % 12 == 0 ? oneOf(random, odd) : usual; };
    const std::string line = fmt::format(
        R"({{"ts":{},"S": {},"at":{{"x":{},"y":[{}]}},{}"on":{}}}{})", row, value("\"text\""), value("-1.25"),
        value("3"), row % 5 == 0 ? "" : "\"n\":" + value("42") + ",", value("false"), row % 7 == 0 ? "\r\n" : "\n");
    all += line;
    std::ranges::copy(readBytes(line, settings, "JSON").rows(), std::back_inserter(expected));
  }
  EXPECT_GT(expected.size(), 250);
  EXPECT_EQ(readBytes(all, settings, "JSON").rows(), expected);
}

}  // namespace
}  // namespace nostos
