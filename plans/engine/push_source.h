// INPUT: a source that the host feeds.
#pragma once

#include "connectors/endpoints.h"
#include "connectors/sources/source_description.h"
#include "nostos/named_input.h"

namespace nostos {

/// The same, with INPUT unless it has an operator of that name.
Catalogue withInput(Catalogue catalogue);
/// The node as an INPUT of such rows.
PlanNode asInput(PlanNode node, SourceDescription description);
bool isInput(const PlanNode& node);

/// The handle for a running INPUT. `owner` is its engine, whose callbacks must not block on it.
NamedInput namedInputFor(std::shared_ptr<Feed> feed, Source& source, const void* owner);

}  // namespace nostos
