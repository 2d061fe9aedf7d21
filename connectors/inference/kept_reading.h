// What was inferred from an input, in the form in which a checkpoint keeps it. A file that has grown may suggest other
// types or another time column, and a run that resumes must go on reading it as it began.
#pragma once

#include "connectors/connectors.h"

namespace nostos {

InferredReading readingOf(const Options& options, Format format);
/// Supplies what the checkpoint has for these options, and returns the format. Nothing if it has no reading for them.
std::optional<Format> recallReading(Options& options);

}  // namespace nostos
