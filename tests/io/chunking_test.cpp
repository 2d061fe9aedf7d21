// Results must not depend on where input is cut, nor on the vector instructions.
#include <hwy/targets.h>

#include <random>

#include "connectors/builtin_connectors.h"
#include "connectors/csv/csv_record.h"
#include "connectors/csv/line_scan.h"
#include "connectors/file_reading/file_sources.h"
#include "connectors/file_reading/input_file.h"
#include "connectors/sources/stream_cutter.h"
#include "nostos/options.h"
#include "tests/io/support.h"

namespace nostos {
namespace {

std::string randomText(std::mt19937& random, std::string_view alphabet, std::size_t length) {
  std::string text;
  while (text.size() < length) text += alphabet[random() % alphabet.size()];
  return text;
}

void expectScanLikeScalar(const std::string& text, std::size_t fields) {
  Buffer<char> buffer;
  buffer.append(text.data(), text.size());
  const std::string_view bytes = padded(buffer);
  std::vector<std::uint32_t> cells((fields + 3) * text.size());
  RecordTable table{cells.data(), fields, text.size()};
  const std::size_t stopped = scanLines(bytes, 0, bytes.size(), ',', table);
  CsvRecord record;
  for (std::size_t i = 0; i < table.size; ++i) {
    ASSERT_EQ(table.row(i)[0], record.next);
    ASSERT_EQ(record.split(bytes, record.next, ',', true), CsvRecord::State::Whole);
    ASSERT_EQ(table.end(i), record.end);
    ASSERT_EQ(table.fieldCount(i), record.fields.size());
    for (std::size_t f = 0; f < std::min(fields, record.fields.size()); ++f)
      ASSERT_EQ(table.row(i)[f + 1], record.fields[f].end() - bytes.begin());
  }
  ASSERT_EQ(stopped, record.next);
  const std::size_t next = bytes.find_first_of("\"\r\n", stopped);
  ASSERT_TRUE(next == std::string_view::npos || bytes[next] == '"');
}

TEST(LineScan, EveryInstructionSetAgreesWithTheScalarSplitter) {
  for (const std::int64_t target : hwy::SupportedAndGeneratedTargets()) {
    SCOPED_TRACE(hwy::TargetName(target));
    hwy::SetSupportedTargetsForTest(target);
    std::mt19937 random(1);
    for (int round = 0; round < 200; ++round) {
      const std::string alphabet = "\r\n" + std::string(random() % 40, ',') + std::string(random() % 200, '\xe9');
      expectScanLikeScalar(randomText(random, alphabet, 1 + random() % 900) + (round % 2 == 0 ? "\"\n" : ""),
                           random() % 30);
      std::string quoted;
      while (quoted.size() < 900) {
        quoted += '"' + randomText(random, "ab, ", random() % 70) + (random() % 4 == 0 ? "\"\"" : "") + '"';
        quoted += random() % 60 == 0 ? randomText(random, "\" a\n", 2) : random() % 4 == 0 ? "\r\n" : ",7,";
      }
      expectScanLikeScalar(quoted, random() % 30);
    }
  }
  hwy::SetSupportedTargetsForTest(0);
}

class Chunking : public testing::Test {
 protected:
  Chunking() {
    const Catalogue catalogue;
    const auto setting = [](const char* name, const char* value) {
      return Argument{name, {}, {.text = Text(value, {})}};
    };
    const Call call{.catalogue = catalogue,
                    .arguments = {setting("header", "true"), setting("time", "ts"), setting("lateness", "3"),
                                  setting("maxJump", "50")}};
    Options options(call);
    plan_ = {bindInput(csvFormat(), options, {{"ts", Type::Long}, {"note", Type::String}})};
    plan_.skipsMalformed = true;
  }

  /// Quoted line breaks that look like records, among junk and disorder.
  static std::string randomFile(std::mt19937& random) {
    std::string text = "\xef\xbb\xbftitle\r\nts,note\r\n";
    for (std::size_t time = 10; time < 400; time += random() % 8) {
      const std::array notes{std::string("plain"), fmt::format("\"x\n{},y\r\n\"\"\"", time),
                             randomText(random, "\"\",\n\r1 ", 4)};
      text += fmt::format("{},{}{}", time - random() % 6 + (random() % 20 == 0 ? 1000 : 0), notes[random() % 3],
                          random() % 2 == 0 ? "\n" : "\r\n");
    }
    return text;
  }

  std::unique_ptr<Source> inRanges(const std::string& text, std::size_t bytes) const {
    return makeRangeSource(std::make_shared<InputFile>(writeFile("ranges", text)), plan_, settings_, bytes);
  }

  SourcePlan plan_;
  SourceSettings settings_{{ColumnSet(2, true), ColumnSet(2, true), ColumnSet(3, true)}};
};

struct CutSource final : RecordSource {
  using RecordSource::RecordSource;
  std::string_view text;
  std::size_t step = 1;

  void read(Feed& feed) override {
    StreamCutter cutter(*this, feed, std::make_shared<RecordOrigin>());
    for (std::size_t at = 0; at < text.size(); at += step) cutter.add(text.substr(at, step));
    cutter.finish();
    feed.end();
  }
};

TEST_F(Chunking, AnyRangesAndAnyCutsGiveTheSameRows) {
  std::mt19937 random(2);
  for (int round = 0; round < 40; ++round) {
    const std::string text = randomFile(random);
    const Recording whole = Recording().run(*inRanges(text, text.size()));
    ASSERT_TRUE(whole.counts.rows > 0 && whole.counts.late > 0 && whole.counts.malformed > 0) << whole.error;
    for (const std::size_t step : {1, 7, 64}) {
      ASSERT_EQ(Recording().run(*inRanges(text, step)).ports, whole.ports) << step;
      CutSource cut(plan_, settings_);
      cut.text = text;
      cut.step = step;
      ASSERT_EQ(Recording().run(cut).ports, whole.ports) << step;
    }
  }
}

TEST_F(Chunking, ASavedSourceContinuesWhereItWas) {
  std::mt19937 random(3);
  const std::string text = randomFile(random);
  const Recording whole = Recording().run(*inRanges(text, text.size()));
  for (std::size_t chunks = 1; chunks < text.size() / 40; ++chunks) {
    Recording parts;
    parts.chunksLeft = chunks;
    std::string saved;
    const std::unique_ptr<Source> first = inRanges(text, 40);
    parts.run(*first);
    Archive::saveTo(saved)(*first);
    const std::unique_ptr<Source> second = inRanges(text, 100);
    Archive::loadFrom(saved)(*second);
    parts.chunksLeft = SIZE_MAX;
    ASSERT_EQ(parts.run(*second).ports, whole.ports) << chunks;
    ASSERT_EQ(parts.counts.rows, whole.counts.rows);
  }
}

TEST_F(Chunking, PacingChangesNoRow) {
  std::mt19937 random(4);
  const std::string path = writeFile("paced", randomFile(random));
  for (const char* order : {"lateness=3", "maxJump=50", "strictlyIncreasing=true"}) {
    const std::string parameters = fmt::format(
        "transport='File', protocol='CSV', filename='{}', header=true, onError='skip', {}, "
        "schema=[['ts','StartTimestamp']]",
        path, order);
    EXPECT_EQ(Recording().run(*openSource(parameters, makeReplayClock(10))).ports,
              Recording().run(*openSource(parameters)).ports);
  }
}

}  // namespace
}  // namespace nostos
