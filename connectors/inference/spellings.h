// The common spellings of a date and time.
#pragma once

#include <string>
#include <string_view>
#include <vector>

namespace nostos {

/// One way to read the date, with the patterns for `dateFormat` that the text fits, the strictest first. An empty
/// pattern is ISO 8601.
struct Spelling {
  std::vector<std::string> patterns;
  /// So rare that it counts only where no other fits as well.
  bool isRare = false;
};

/// Several if the text does not tell the day from the month.
std::vector<Spelling> spellingsOf(std::string_view text);

}  // namespace nostos
