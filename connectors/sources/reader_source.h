// Runs a transport's Reader as a source.
#pragma once

#include "connectors/reader.h"
#include "connectors/sources/record_source.h"

namespace nostos {

/// `origin` names the input in messages about bad records.
std::unique_ptr<Source> makeReaderSource(std::unique_ptr<Reader> reader, std::string origin, const SourcePlan& plan,
                                         const SourceSettings& settings);

}  // namespace nostos
