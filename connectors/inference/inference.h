// Works out from a file's first rows what a plan has not said about it.
#pragma once

#include "connectors/connectors.h"
#include "connectors/text/inputs.h"

namespace nostos {

Sample copyOf(const Sample& sample);

BoundInput bindInput(Format format, Options& options, const Sampler& sample);

Format inferFormat(Options& options, const Sample& sample);
/// Supplies `header` or a `schema` by position, `delimiter`, `time` and `baseTimeUnit`, as far as the sample shows
/// them.
void inferSettings(Options& options, Format format, const Sample& sample);

/// The sample as a source with these options reads it.
struct SampleRows {
  SourceDescription source;
  std::vector<Column> columns;
  std::size_t rows = 0;
  std::vector<MalformedRecord> malformed;
};
SampleRows readSample(Options options, Format format, const Sample& sample);
SampleRows readSample(const BoundInput& input, const Sample& sample, const ColumnSet& used);

}  // namespace nostos
