// Time zones, as sources, windows and calendar functions name them.
#pragma once

#include <absl/time/time.h>

#include "nostos/call.h"

namespace nostos {

/// 'Europe/Berlin' or '+01:00'. Throws a PlanError at the literal.
absl::TimeZone zoneNamed(const Literal& literal);

}  // namespace nostos
