#include <absl/strings/str_split.h>
#include <fmt/format.h>
#include <gmock/gmock.h>

#include <algorithm>

#include "nostos/aggregate.h"
#include "nostos/catalogue.h"
#include "nostos/text.h"
#include "tests/text/text_case.h"
#include "tests/text/workspace.h"

namespace nostos::text {
namespace {

namespace fs = std::filesystem;

constexpr std::array kSettings{"--threads 2", "--threads 1 --batch-rows 1", "--threads 5 --batch-rows 3",
                               "--no-optimize --batch-rows 2"};

std::vector<fs::path> caseFiles() {
  std::vector<fs::path> paths(fs::directory_iterator(NOSTOS_SOURCE_DIR "/tests/text/cases"), {});
  std::ranges::sort(paths);
  return paths;
}

void check(const TextCase& test) {
  const Workspace workspace;
  for (const auto& [name, contents] : test.files) workspace.write(name, contents);
  const bool setsTimeFormat = std::ranges::count(test.arguments, "--time-format") > 0;
  const std::string flags =
      fmt::format("{} {}", setsTimeFormat ? "" : "--time-format number", fmt::join(test.arguments, " "));
  for (const char* settings : kSettings) {
    SCOPED_TRACE(settings);
    const Outcome outcome = workspace.run(fmt::format("nostos run common.pql plan.pql {} {}", settings, flags));
    ASSERT_EQ(outcome.status, test.status) << outcome.messages;
    for (const absl::string_view line : absl::StrSplit(test.messages, '\n', absl::SkipEmpty())) {
      ASSERT_THAT(outcome.messages, ::testing::HasSubstr(std::string(line)));
    }
    if (!test.hasOutput) continue;
    ASSERT_EQ(outcome.output, test.output);
  }
  if (!test.hasOutput || test.status != 0) return;
  std::string defines;
  for (std::size_t i = 1; i < test.arguments.size(); ++i) {
    if (test.arguments[i - 1] == "-D") defines += " -D " + test.arguments[i];
  }
  const Outcome reprinted = workspace.run(
      fmt::format("nostos explain --pql common.pql plan.pql {} >again.pql && nostos run again.pql {}", defines, flags));
  EXPECT_EQ(reprinted.output, test.output) << "as explain --pql prints it: " << reprinted.messages;
}

class TextCases : public ::testing::TestWithParam<fs::path> {};

TEST_P(TextCases, HoldUnderEverySetting) {
  const std::vector<TextCase> cases = readCases(GetParam());
  ASSERT_FALSE(cases.empty());
  for (const TextCase& test : cases) {
    const ::testing::ScopedTrace trace(GetParam().c_str(), static_cast<int>(test.line), test.title);
    EXPECT_TRUE(test.hasOutput || !test.messages.empty()) << "the case expects nothing";
    check(test);
  }
}

INSTANTIATE_TEST_SUITE_P(Files, TextCases, ::testing::ValuesIn(caseFiles()),
                         [](const auto& file) { return file.param.stem().string(); });

TEST(TextCaseFiles, UseEveryOperatorAndAggregate) {
  std::string all;
  for (const fs::path& path : caseFiles()) all += lowerCase(contentsOf(path));
  const Catalogue catalogue = Catalogue::builtin();
  for (const auto& entry : catalogue.operators())
    EXPECT_TRUE(all.find(entry.first + "(") != std::string::npos) << entry.first;
  for (const auto& entry : catalogue.aggregates())
    EXPECT_TRUE(all.find("['" + entry.first + "'") != std::string::npos) << entry.first;
}

}  // namespace
}  // namespace nostos::text
