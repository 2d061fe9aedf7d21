#pragma once

#include "connectors/endpoints.h"
#include "nostos/format.h"

namespace nostos {

/// Where its encoders keep nothing from row to row, any thread may encode a batch ahead, and several share
/// a large one that none has.
std::unique_ptr<Encoder> encoderOnAllThreads(std::function<std::unique_ptr<Encoder>()> make,
                                             const SinkSettings& settings);

}  // namespace nostos
