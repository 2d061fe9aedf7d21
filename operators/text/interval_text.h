// Lengths of time as SQL spells them.
#pragma once

#include <optional>
#include <string_view>

#include "nostos/time.h"

namespace nostos {

/// A month has no fixed length, so months are counted apart.
struct Interval {
  std::int64_t months = 0;
  Duration length = 0;
};

/// '90s', '2 weeks', '1 hour 30 minutes' or '1 year'. Nothing if it is malformed or too long.
std::optional<Interval> parseInterval(std::string_view text);

}  // namespace nostos
