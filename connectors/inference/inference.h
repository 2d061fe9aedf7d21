// Works out from a file what a plan has not said about it. Each guess is supplied as an option, which the plan could
// have set itself. docs/files.md states the rules.
#pragma once

#include "connectors/inference/doubtful_columns.h"
#include "connectors/inference/file_sample.h"
#include "connectors/sources/source_description.h"

namespace nostos {

struct Inference {
  const FormatSpec* format = nullptr;
  /// None if the plan declares them.
  Schema columns{};
  std::vector<DoubtfulColumn> doubts{};
};

/// `format` is null if that is to be found too. It samples only if it must.
Inference infer(Options& options, const FormatSpec* format, const Sampler& sample);

/// Whether the plan leaves it to inference to put the rows in order.
bool maySortItself(Options& options, const FileSamples& samples);
/// What was guessed about the time, as in "'ts' (ISO 8601), sorted". Empty if nothing was.
std::string timeReadingOf(Options& options, const SourceDescription& source);

}  // namespace nostos
