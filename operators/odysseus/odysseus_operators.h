// Operators that only Odysseus's scripts ask for.
#pragma once

#include "nostos/catalogue.h"

namespace nostos {

OperatorSpec coalesceSpec();
OperatorSpec drainSpec();
OperatorSpec elementJoinSpec();

}  // namespace nostos
