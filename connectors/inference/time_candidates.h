// The columns that could hold a file's time, and how each of them moves.
#pragma once

#include "connectors/inference/file_sample.h"
#include "connectors/inference/type_survey.h"

namespace nostos {

/// How a column's values go from row to row, within each file.
struct Course {
  std::size_t values = 0;
  /// Values that are no time in this spelling, and rows without a value.
  std::size_t misfits = 0;
  std::size_t missing = 0;
  std::size_t rises = 0;
  std::size_t falls = 0;
  /// Whether two values differ, also across files.
  bool moves = false;
  double first = 0;
  /// Equal for two spellings that give the same times.
  std::uint64_t digest = 0;
};

struct TimeCandidate {
  std::size_t column;
  /// Where the date stands apart.
  std::optional<std::size_t> dateColumn{};
  /// It counts units, and is not spelt as a date.
  bool isNumber = false;
  /// None for numbers and ISO 8601, and several if the rows do not tell the day from the month.
  std::vector<std::string> patterns{};
  Course course{};
};

struct TimeSearch {
  Options& options;
  const FormatSpec& format;
  const FileSamples& samples;
  const Schema& schema;
  /// Null if the format declares its columns.
  const TypeSurvey* survey;

  /// Of all columns, or only of the one or two that `wanted` lists.
  std::vector<TimeCandidate> candidates(const std::vector<std::size_t>& wanted) const;
};

}  // namespace nostos
