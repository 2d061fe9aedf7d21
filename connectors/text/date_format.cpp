#include "connectors/text/date_format.h"

#include <absl/strings/ascii.h>
#include <absl/time/time.h>
#include <fmt/format.h>

#include <algorithm>

namespace nostos {
namespace {

std::string_view conversionFor(char letter, std::size_t count, const Literal& pattern) {
  switch (letter) {
    case 'y':
    case 'u': return count == 2 ? "%y" : "%E4Y";
    case 'M': return count > 2 ? "%b" : "%m";
    case 'd': return "%d";
    case 'E': return "%a";
    case 'H': return "%H";
    case 'h': return "%I";
    case 'a': return "%p";
    case 'm': return "%M";
    case 's': return "%S";
    case 'S': return "%E*f";
    case 'X':
    case 'x':
    case 'Z': return "%Ez";
    case 'T': return "T";
    default:
      pattern.fail(
          fmt::format("dateFormat has no letter '{}'; use yyyy, MM, dd, HH, mm, ss, SSS, hh with a, EEE and XXX, "
                      "and quote other text",
                      letter));
  }
}

std::string conversionsFor(const Literal& pattern) {
  const std::string& text = pattern.asString();
  if (text.find('%') != std::string::npos) return text;
  std::string conversions;
  bool quoted = false;
  for (std::size_t at = 0; at < text.size(); ++at) {
    if (text[at] == '\'') {
      if (text[at + 1] == '\'') {
        conversions += text[at++];
      } else {
        quoted = !quoted;
      }
    } else if (quoted || !absl::ascii_isalpha(text[at])) {
      conversions += text[at];
    } else {
      const std::size_t count = std::min(text.find_first_not_of(text[at], at), text.size()) - at;
      conversions += conversionFor(text[at], count, pattern);
      at += count - 1;
    }
  }
  return conversions;
}

bool hasAny(const std::string& conversions, std::initializer_list<const char*> wanted) {
  return std::ranges::any_of(wanted, [&](const char* one) { return conversions.find(one) != std::string::npos; });
}

}  // namespace

DateFormat::DateFormat(const Literal& pattern)
    : pattern_(pattern.asString()),
      conversions_(conversionsFor(pattern)),
      hasOffset_(hasAny(conversions_, {"%z", "%Ez", "%E*z", "%:z", "%s"})) {
  // Each of these would parse, and give another time than the one meant.
  const bool hasDate = hasAny(conversions_, {"%Y", "%y", "%E4Y"}) && hasAny(conversions_, {"%m", "%b", "%B"}) &&
                       hasAny(conversions_, {"%d", "%e"});
  if (!hasDate && !hasAny(conversions_, {"%F", "%D", "%s"})) {
    pattern.fail("dateFormat needs a year (yyyy), a month (MM) and a day (dd)");
  }
  if (hasAny(conversions_, {"%I"}) != hasAny(conversions_, {"%p"})) {
    pattern.fail("dateFormat needs HH for hours to 23, or hh with a for AM and PM");
  }
  if (hasAny(conversions_, {"%H", "%I"}) && hasAny(conversions_, {":%m"})) {
    pattern.fail("dateFormat has mm for minutes; MM is the month");
  }
  if (hasAny(conversions_, {"%Z"})) pattern.fail("a zone's abbreviation is ambiguous; use %z, or set timezone");
}

std::optional<WallTime> DateFormat::parse(std::string_view text) const {
  absl::Time time;
  if (text.find('\0') != std::string_view::npos ||
      !absl::ParseTime(conversions_, {text.data(), text.size()}, &time, nullptr) || time == absl::InfiniteFuture() ||
      time == absl::InfinitePast()) {
    return std::nullopt;
  }
  const std::int64_t seconds = absl::ToUnixSeconds(time);
  WallTime wall{seconds, absl::ToInt64Nanoseconds(time - absl::FromUnixSeconds(seconds))};
  if (hasOffset_) wall.offset = 0;
  return wall;
}

}  // namespace nostos
