// What inference sees of a source's files.
#pragma once

#include "nostos/format.h"

namespace nostos {

struct FileSample {
  Sample head;
  /// Padded stretches from the rest of the file, in order. Each may begin within a record, and the last ends the file.
  std::vector<Buffer<char>> probes{};
};

struct FileSamples {
  /// At least one.
  std::vector<FileSample> files{};
  /// The heads are all of the input.
  bool isAll = false;
  /// The input has an end, unlike a followed file or an open pipe.
  bool ends = false;
};

/// Throws PlanError if the input cannot be seen before the run.
using Sampler = std::function<const FileSamples&()>;

/// The rows of one head or probe.
struct Stretch {
  std::size_t file;
  std::vector<Column> columns;
  std::size_t rows;
};

/// Decodes the columns in `used`, without the malformed records. Times must be ISO 8601, and count as UTC.
std::vector<Stretch> readStretches(const FileSamples& samples, const FormatSpec& format, Options& options,
                                   const Schema& schema, const ColumnSet& used);

}  // namespace nostos
