#pragma once

#include "connectors/kit/compression.h"
#include "nostos/connector.h"

namespace nostos {

/// Writes to a file, or to standard output for "-", with one encoder for each input port.
std::unique_ptr<Sink> openFileSink(const std::string& path, bool append, std::vector<std::unique_ptr<Encoder>> encoders,
                                   Notify notify, Compression compression = Compression::None);

}  // namespace nostos
