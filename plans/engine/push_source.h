// INPUT: a source that the host feeds.
#pragma once

#include "nostos/named_input.h"
#include "operators/io/endpoints.h"
#include "operators/io/source_description.h"

namespace nostos {

OperatorSpec inputSpec();
bool isInput(const PlanNode& node);

/// The handle for a running INPUT. `owner` is its engine, whose callbacks must not block on it.
NamedInput namedInputFor(std::shared_ptr<Feed> feed, Source& source, const void* owner);

}  // namespace nostos
