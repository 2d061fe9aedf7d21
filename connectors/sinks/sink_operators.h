// SENDER, CSVFILESINK and FILESINK.
#pragma once

#include <functional>

#include "connectors/endpoints.h"
#include "nostos/catalogue.h"

namespace nostos {

void addSinks(Catalogue& catalogue);

/// Makes the node a sink of all its inputs' columns, which is opened by `open`.
void makeSink(PlanNode& node, bool writesIntervals, std::function<std::unique_ptr<Sink>(const SinkSettings&)> open);

}  // namespace nostos
