#pragma once

#include "nostos/connector.h"

namespace nostos {

SourceBinding bindHttpSource(Options& options);
SinkOpener bindHttpSink(Options& options);
RowSinkOpener bindAlertmanagerSink(Options& options);

}  // namespace nostos
