#pragma once

#include "nostos/connector.h"

namespace nostos {

SourceBinding bindTcpServerSource(Options& options);
SourceBinding bindTcpClientSource(Options& options);
SinkOpener bindTcpServerSink(Options& options);
SinkOpener bindTcpClientSink(Options& options);
/// For a client with `reconnect`.
SourceBinding bindLastingSource(Options& options);
SinkOpener bindLastingSink(Options& options);

}  // namespace nostos
