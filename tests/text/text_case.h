// Tests written as text: a plan, its input, and the output or error that it must give.
//
//   === what the case shows      starts a case; the lines after it are plan.pql
//   --- file NAME                a file in the working directory
//   --- args WORD...             more arguments for `nostos run`
//   --- output                   all of standard output, with times as numbers
//   --- intervals                the same under --intervals
//   --- says                     lines that standard error must contain
//   --- error [STATUS]           the same, and the run fails, by default with status 2
//
// What stands before the first case is shared by all: its files, and its plan as an earlier script, common.pql.
#pragma once

#include <filesystem>
#include <map>
#include <string>
#include <vector>

namespace nostos::text {

struct TextCase {
  std::string title;
  std::size_t line = 0;
  std::map<std::string, std::string> files;
  std::vector<std::string> arguments;
  bool hasOutput = false;
  std::string output;
  std::string messages;
  int status = 0;
};

std::vector<TextCase> readCases(const std::filesystem::path& path);

}  // namespace nostos::text
