// nostos test.
#include <absl/strings/str_replace.h>
#include <fmt/format.h>

#include <algorithm>
#include <cstring>
#include <deque>
#include <filesystem>
#include <fstream>

#include "apps/common/source_files.h"
#include "apps/nostos/expectation.h"
#include "apps/nostos/plans.h"

namespace nostos {
namespace {

/// The inputs of a test, as files.
class InputFiles {
 public:
  InputFiles() : folder_(std::filesystem::temp_directory_path() / "nostos-test-XXXXXX") {
    if (mkdtemp(folder_.data()) == nullptr)
      throw IoError(fmt::format("cannot make {}: {}", folder_, std::strerror(errno)));
  }
  InputFiles(const InputFiles&) = delete;
  ~InputFiles() {
    std::error_code ignored;
    std::filesystem::remove_all(folder_, ignored);
  }

  std::string add(const TestSection& section) {
    const std::string& path = paths_.emplace_back(fmt::format("{}/{}.rows", folder_, paths_.size()));
    std::ofstream file(path);
    bool isCsv = false;
    for (std::size_t i = 0; i < section.lines.size(); ++i) {
      const std::string& line = section.lines[i];
      if (line.empty() && file.tellp() == 0) continue;
      if (file.tellp() == 0) {
        isCsv = !line.starts_with('{') && line.find_first_of("=;\t|") == std::string::npos;
        firstLines_[path] = section.line + i;
      }
      std::vector<std::string> fields;
      for (const Cell& cell : cellsOf(line)) fields.push_back(csvField(cell));
      file << (isCsv ? fmt::format("{}", fmt::join(fields, ",")) : line) << '\n';
    }
    if (!file.flush()) throw IoError(fmt::format("cannot write {}: {}", path, std::strerror(errno)));
    return path;
  }

  /// With the test's own file and line in place of one of these.
  std::string located(std::string message, const std::string& testFile) const {
    for (const auto& [path, linesAbove] : firstLines_) {
      const std::size_t at = message.find(path + ':');
      if (at == std::string::npos) continue;
      char* end = nullptr;
      const std::size_t line = std::strtoul(&message[at + path.size() + 1], &end, 10);
      message.replace(at, end - &message[at], fmt::format("{}:{}", testFile, line + linesAbove));
    }
    for (const std::string& path : paths_) absl::StrReplaceAll({{path, testFile}}, &message);
    return message;
  }

 private:
  std::string folder_;
  std::deque<std::string> paths_;
  std::map<std::string, std::size_t> firstLines_;
};

std::vector<std::string> rulesFor(const RuleTest& test, const std::string& path, std::vector<std::string> given) {
  given.insert(given.end(), test.rules.begin(), test.rules.end());
  for (const char* extension : {".sql", ".pql"}) {
    const std::filesystem::path beside = std::filesystem::path(path).replace_extension(extension);
    if (given.empty() && std::filesystem::exists(beside)) given.push_back(beside);
  }
  if (given.empty()) throw UsageError(fmt::format("{}:{}: name the rule, as in '--- rule hot.sql'", path, test.line));
  return given;
}

/// Returns what went wrong, or nothing.
std::string runTest(const RuleTest& test, const std::string& path, PlanOptions options, InputFiles& inputs) {
  options.files = rulesFor(test, path, options.files);
  options.defines.insert(options.defines.end(), test.defines.begin(), test.defines.end());
  for (const TestSection& input : test.inputs) options.inputs.push_back(input.name + '=' + inputs.add(input));
  std::deque<Expectation> expectations;
  Engine engine({.threads = 1, .acceptsLaterQueries = false});
  Query query = queryOf(options);
  query.policy.onCall = [](const OperatorSpec& spec, Call& call) {
    if (spec.name == "ACCESS") supplySetting(call, "onError", "fail");
  };
  PreparedQuery plan = prepareWithFiles(engine, std::move(query), options);
  plan.sinks.clear();
  for (const TestSection& section : test.expectations)
    expectations.emplace_back(path, section, plan, engine.catalogue());
  plan.declarations.clear();
  for (const PlanNodePtr& node : nodesInOrder(plan.sinks)) {
    if (!isLiveSource(*node)) continue;
    throw UsageError(fmt::format("{0}:{1}: the source '{2}' is live, so the test needs '--- input {2}'", path,
                                 test.line, node->outputs[0].typeName));
  }
  engine.addPrepared(std::move(plan));
  engine.wait();
  std::string problems;
  for (const Expectation& expectation : expectations) problems += expectation.difference();
  for (const NodeStatistics& node : engine.statistics()) {
    if (!problems.empty() && node.source.late > 0)
      problems += fmt::format("  {}: {} of the rows were late, and dropped\n", node.name, node.source.late);
  }
  return problems;
}

std::string problemsOf(const RuleTest& test, const std::string& path, const PlanOptions& options) {
  InputFiles inputs;
  try {
    return runTest(test, path, options, inputs);
  } catch (const DataError& error) {
    return fmt::format("  {}\n", inputs.located(error.what(), path));
  } catch (const UsageError& error) {
    throw UsageError(absl::StrReplaceAll(error.what(), {{"--input:", fmt::format("{}:{}:", path, test.line)}}));
  }
}

/// Takes them out of `paths`, which leaves the rules.
std::vector<std::string> takeTestFiles(std::vector<std::string>& paths) {
  std::vector<std::string> tests;
  for (const std::string& path : std::exchange(paths, {})) {
    std::set<std::string> found;
    if (path.ends_with(".test")) found.insert(path);
    if (std::filesystem::is_directory(path)) {
      for (const std::filesystem::path& file : std::filesystem::recursive_directory_iterator(path)) {
        if (file.extension() == ".test") found.insert(file);
      }
    }
    if (found.empty()) paths.push_back(path);
    tests.insert(tests.end(), found.begin(), found.end());
  }
  if (tests.empty()) throw UsageError("there is no test: name a file that ends in .test, or a folder with some");
  return tests;
}

}  // namespace

bool testRules(PlanOptions options) {
  std::size_t passed = 0;
  std::size_t failed = 0;
  for (const std::string& path : takeTestFiles(options.files)) {
    for (const RuleTest& test : readTestFile(path)) {
      const std::string problems = problemsOf(test, path, options);
      ++(problems.empty() ? passed : failed);
      if (problems.empty()) fmt::print("ok    {}\n", test.title);
      if (!problems.empty()) fmt::print("FAIL  {} ({}:{})\n{}", test.title, path, test.line, problems);
    }
  }
  fmt::print("{} passed, {} failed\n", passed, failed);
  return failed == 0;
}

}  // namespace nostos
