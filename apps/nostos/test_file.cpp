#include "apps/nostos/test_file.h"

#include <absl/strings/ascii.h>
#include <absl/strings/str_replace.h>
#include <absl/strings/str_split.h>
#include <fmt/format.h>

#include <filesystem>

#include "nostos/query.h"
#include "nostos/text.h"

namespace nostos {
namespace {

std::string stripped(std::string_view text) {
  return std::string(absl::StripAsciiWhitespace({text.data(), text.size()}));
}

class TestFileReader {
 public:
  explicit TestFileReader(const std::string& path) : path_(path) {}

  std::vector<RuleTest> read() {
    const ScriptFile file = readScriptFile(path_);
    for (const absl::string_view line : absl::StrSplit(file.text, '\n')) {
      ++line_;
      take(stripped({line.data(), line.size()}));
    }
    if (tests_.empty()) tests_.push_back(common_);
    for (RuleTest& test : tests_) {
      line_ = test.line;
      if (test.expectations.empty()) fail("this test has no '--- expect NAME'");
      if (test.title.empty()) test.title = path_;
    }
    return std::move(tests_);
  }

 private:
  [[noreturn]] void fail(const std::string& cause) const {
    throw UsageError(fmt::format("{}:{}: {}", path_, line_, cause));
  }

  void take(std::string_view line) {
    if (line == "#" || line.starts_with("# ")) line = {};
    if (line.starts_with("===")) {
      RuleTest& test = tests_.emplace_back(common_);
      test.title = stripped(line.substr(3));
      test.line = line_;
      section_ = nullptr;
    } else if (line.starts_with("--- ")) {
      const std::pair<std::string, std::string> words =
          absl::StrSplit(stripped(line.substr(3)), absl::MaxSplits(' ', 1));
      begin(words.first, stripped(words.second));
    } else if (section_ != nullptr) {
      section_->lines.emplace_back(line);
    } else if (!line.empty()) {
      fail("rows stand below '--- input NAME' or '--- expect NAME'");
    }
  }

  void begin(const std::string& kind, const std::string& name) {
    RuleTest& test = tests_.empty() ? common_ : tests_.back();
    const std::vector<std::string> kinds{"input", "expect", "rule", "define"};
    if (std::ranges::count(kinds, kind) == 0) fail(unknownName("section", kind, kinds));
    if (name.empty()) fail(fmt::format("'--- {}' needs a name after it", kind));
    section_ = nullptr;
    if (kind == "rule") return test.rules.push_back(std::filesystem::path(path_).parent_path() / name);
    if (kind == "define") return test.defines.push_back(name);
    std::vector<TestSection>& sections = kind == "input" ? test.inputs : test.expectations;
    const auto isIt = [&](const TestSection& section) { return sameName(section.name, name); };
    if (std::ranges::any_of(sections, [&](const TestSection& each) { return isIt(each) && each.line >= test.line; }))
      fail(fmt::format("this test already has '--- {} {}'", kind, name));
    std::erase_if(sections, isIt);
    section_ = &sections.emplace_back(TestSection{name, line_});
  }

  const std::string& path_;
  std::size_t line_ = 0;
  /// What stands above the first test holds for all.
  RuleTest common_;
  std::vector<RuleTest> tests_;
  TestSection* section_ = nullptr;
};

Cell cellOf(std::string_view written) {
  const std::string field = stripped(written);
  if (field.size() > 1 && field.starts_with('"') && field.ends_with('"'))
    return absl::StrReplaceAll(field.substr(1, field.size() - 2), {{"\"\"", "\""}});
  return field.empty() ? Cell() : Cell(field);
}

}  // namespace

std::vector<RuleTest> readTestFile(const std::string& path) { return TestFileReader(path).read(); }

std::vector<Cell> cellsOf(std::string_view line) {
  std::vector<Cell> cells;
  bool isQuoted = false;
  std::size_t begin = 0;
  for (std::size_t at = 0; at < line.size(); ++at) {
    if (line[at] == '"') isQuoted = !isQuoted;
    if (line[at] != ',' || isQuoted) continue;
    cells.push_back(cellOf(line.substr(begin, at - begin)));
    begin = at + 1;
  }
  cells.push_back(cellOf(line.substr(begin)));
  return cells;
}

}  // namespace nostos
