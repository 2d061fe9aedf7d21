#pragma once

#include "nostos/connector.h"

namespace nostos {

SourceBinding bindMqttSource(Options& options);
SinkOpener bindMqttSink(Options& options);

}  // namespace nostos
