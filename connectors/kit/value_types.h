// What a value's text shows about its column.
#pragma once

#include "nostos/values.h"

namespace nostos {

/// The narrowest type that holds the value without loss. The text is trimmed and not empty.
Type narrowestType(std::string_view text, const ValueReader& values);
/// Whether it is like a date or a time of day in any spelling, such as 15.03.2024 or 10:30.
bool looksLikeDate(std::string_view text);

/// How surely a column of this name holds the rows' time.
enum class TimeName : std::uint8_t {
  No,
  /// Such as `start_time` or `Date`.
  Like,
  /// Such as `ts` or `timestamp`.
  Exact,
};
TimeName timeNameOf(std::string_view name);

}  // namespace nostos
