// Time units and durations as plans and flags spell them.
#pragma once

#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "nostos/text.h"

namespace nostos {

/// NANOSECONDS to DAYS, also in the singular and as ns, us, ms, s, min, h and d.
std::optional<Duration> timeUnitNamed(std::string_view name);
/// NANOSECONDS to DAYS.
std::vector<std::string> timeUnitNames();
}  // namespace nostos
