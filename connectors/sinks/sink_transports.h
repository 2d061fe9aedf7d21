// Each transport reads its own options, and says how to open a sink on them.
#pragma once

#include <functional>

#include "connectors/connectors.h"
#include "connectors/text/encoder.h"

namespace nostos {

using SinkOpener = std::function<std::unique_ptr<Sink>(std::unique_ptr<Encoder>, const Notify&)>;

SinkOpener bindTcpServerSink(Options& options);
SinkOpener bindTcpClientSink(Options& options, Duration unit);
SinkOpener bindMqttSink(Options& options, Duration unit);
SinkOpener bindKafkaSink(Options& options, Duration unit);
SinkOpener bindHttpSink(Options& options, Duration unit, Format format);

/// Writes to a file, or to standard output for "-", with one encoder for each input port.
std::unique_ptr<Sink> openFileSink(const std::string& path, bool append, std::vector<std::unique_ptr<Encoder>> encoders,
                                   Notify notify);

}  // namespace nostos
