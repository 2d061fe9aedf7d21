#include "operators/text/time_zone.h"

#include <fmt/format.h>

#include "operators/text/time_text.h"

namespace nostos {

absl::TimeZone zoneNamed(const Literal& literal) {
  const std::string& name = literal.asString();
  if (name.starts_with('+') || name.starts_with('-')) {
    const std::optional<WallTime> fixed = parseIsoWallTime("1970-01-01T00:00" + name);
    if (fixed) return absl::FixedTimeZone(static_cast<int>(*fixed->offset));
  }
  absl::TimeZone zone;
  // The library would also take a path, or the machine's own zone, on which results must not depend.
  const bool isName = !name.starts_with('/') && name.find_first_of(".:") == std::string::npos && name != "localtime";
  if (!isName || !absl::LoadTimeZone(name, &zone)) {
    literal.fail(fmt::format("unknown time zone '{}'; expected one such as 'Europe/Berlin' or '+01:00'", name));
  }
  return zone;
}

}  // namespace nostos
