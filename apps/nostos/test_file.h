// The files of `nostos test`.
#pragma once

#include "apps/nostos/text_table.h"

namespace nostos {

struct TestSection {
  /// Of a source or a stream.
  std::string name;
  /// The line of its heading, counted from 1. Its rows follow.
  std::size_t line = 0;
  /// A comment is left as an empty line.
  std::vector<std::string> lines{};
};

struct RuleTest {
  std::string title;
  std::size_t line = 1;
  std::vector<std::string> rules{};
  std::vector<std::string> defines{};
  std::vector<TestSection> inputs{};
  std::vector<TestSection> expectations{};
};

/// Throws UsageError with the file and line.
std::vector<RuleTest> readTestFile(const std::string& path);

/// The fields of a line of CSV, without the spaces around them.
std::vector<Cell> cellsOf(std::string_view line);

}  // namespace nostos
