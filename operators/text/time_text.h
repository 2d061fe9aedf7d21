// Instants as ISO 8601 text.
#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>

#include "nostos/text.h"

namespace nostos {

/// A date and time as written, before a time zone makes it an instant.
struct WallTime {
  /// Since 1970, as if the text were UTC.
  std::int64_t seconds = 0;
  std::int64_t nanoseconds = 0;
  /// Seconds east of UTC, if the text says.
  std::optional<std::int64_t> offset{};
};

/// A date, then optionally `T` or a space, a time whose fraction is cut to nanoseconds, and `Z` or an offset.
std::optional<WallTime> parseIsoWallTime(std::string_view text);

/// As isoTimeText spells it.
void appendIsoTime(std::string& out, Time time);

}  // namespace nostos
