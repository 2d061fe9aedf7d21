// Runs a transport's Reader as a source.
#pragma once

#include "connectors/sources/record_source.h"
#include "nostos/connector.h"

namespace nostos {

std::unique_ptr<Source> makeReaderSource(const SourceBinding& binding, const SourcePlan& plan,
                                         const SourceSettings& settings);

}  // namespace nostos
