#pragma once

#include "nostos/format.h"

namespace nostos {

/// Where its encoders keep nothing from row to row, several of them share a large batch.
std::unique_ptr<Encoder> encoderOnAllThreads(std::function<std::unique_ptr<Encoder>()> make);

}  // namespace nostos
