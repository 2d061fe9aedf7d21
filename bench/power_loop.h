// Query 2's power readings as one would write them by hand: one thread, one pass, and no check of the input.
#pragma once

#include <string_view>

namespace nostos::bench {

/// The sum of all power readings in the challenge's text.
double sumOfPower(std::string_view text);

}  // namespace nostos::bench
