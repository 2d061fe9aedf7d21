// What was inferred from an input, in the form in which a checkpoint keeps it. A file that has grown may suggest other
// types or another time column, and a run that resumes must go on reading it as it began.
#pragma once

#include "connectors/inference/inference.h"

namespace nostos {

InferredReading readingOf(const Options& options, const Inference& inference);
/// Supplies what the checkpoint has for these options. Nothing if it has no reading for them.
std::optional<Inference> recallReading(Options& options);

}  // namespace nostos
