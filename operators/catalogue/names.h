// Names in scripts ignore case, and a wrong one is answered with the nearest right one.
#pragma once

#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "nostos/time.h"

namespace nostos {

std::string lowerCase(std::string_view name);
bool sameName(std::string_view a, std::string_view b);

/// "unknown column 'presure'; did you mean 'pressure'?", or with the valid names listed if none is near.
std::string unknownName(std::string_view what, std::string_view name, const std::vector<std::string>& valid);

/// NANOSECONDS to DAYS, also in the singular and as ns, us, ms, s, min, h and d.
std::optional<Duration> timeUnitNamed(std::string_view name);
/// NANOSECONDS to DAYS.
std::vector<std::string> timeUnitNames();
/// "200ms", "10s" or "1.5 hours". A bare number counts `unit`. Nothing if malformed, too long or finer than 1 ns.
std::optional<Duration> parseDuration(std::string_view text, Duration unit);
/// In the largest unit that divides it: "90s".
std::string durationText(Duration duration);

}  // namespace nostos
