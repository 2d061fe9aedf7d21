#pragma once

#include "nostos/connector.h"

namespace nostos {

SourceBinding bindKafkaSource(Options& options);
SinkOpener bindKafkaSink(Options& options);

}  // namespace nostos
