#include "tests/text/text_case.h"

#include <absl/strings/str_split.h>
#include <fmt/format.h>

#include <fstream>
#include <stdexcept>

namespace nostos::text {
namespace {

/// Returns where the section's lines go.
std::string* openSection(const std::vector<std::string>& words, TextCase& into) {
  const std::string& kind = words.at(1);
  if (kind == "file") return &(into.files[words.at(2)] = "");
  if (kind == "args") into.arguments.insert(into.arguments.end(), words.begin() + 2, words.end());
  if (kind == "intervals") into.arguments.emplace_back("--intervals");
  if (kind == "error") into.status = words.size() > 2 ? std::stoi(words[2]) : 2;
  if (kind == "error" || kind == "says") return &into.messages;
  if (kind != "output" && kind != "intervals") return nullptr;
  into.hasOutput = true;
  return &into.output;
}

}  // namespace

std::vector<TextCase> readCases(const std::filesystem::path& path) {
  TextCase shared;
  std::vector<TextCase> cases;
  std::string* section = &shared.files["common.pql"];
  std::string blankLines;
  std::ifstream file(path);
  std::size_t number = 0;
  for (std::string line; std::getline(file, line);) {
    ++number;
    if (line.empty()) {
      blankLines += '\n';
      continue;
    }
    if (line.starts_with("=== ")) {
      cases.push_back(shared);
      cases.back().title = line.substr(4);
      cases.back().line = number;
      section = &cases.back().files["plan.pql"];
    } else if (line.starts_with("--- ")) {
      section = openSection(absl::StrSplit(line, ' ', absl::SkipEmpty()), cases.empty() ? shared : cases.back());
    } else if (section != nullptr) {
      *section += blankLines + line + '\n';
    } else {
      throw std::runtime_error(fmt::format("{}:{}: this line is in no known section", path.string(), number));
    }
    blankLines.clear();
  }
  return cases;
}

}  // namespace nostos::text
