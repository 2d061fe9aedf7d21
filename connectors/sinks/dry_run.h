// Shows on standard output what sinks would send.
#pragma once

#include "connectors/endpoints.h"

namespace nostos {

/// Call it once the transport has read its options.
SinkPreview previewOf(Options& options, const FormatSpec& format, EncoderFactory encoder);

/// Sinks that stand in for these, and show the `results` among their messages. Unless `live`, all is in one order.
std::vector<PlanNodePtr> dryRunSinks(const std::vector<PlanNodePtr>& sinks, const std::vector<Stream>& results,
                                     bool live);

}  // namespace nostos
