#include "operators/text/interval_text.h"

#include <algorithm>
#include <array>

#include "nostos/text.h"

namespace nostos {

std::optional<Interval> parseInterval(std::string_view text) {
  constexpr std::array<std::pair<std::string_view, std::int64_t>, 4> kMonths{
      {{"month", 1}, {"mon", 1}, {"quarter", 3}, {"year", 12}}};
  constexpr std::int64_t kMostMonths = 2400;
  const auto take = [&](std::string_view characters) {
    const std::string_view taken = text.substr(0, text.find_first_not_of(characters));
    text.remove_prefix(taken.size());
    text.remove_prefix(std::min(text.find_first_not_of(' '), text.size()));
    return taken;
  };
  const std::string lower = lowerCase(text);
  text = lower;
  take(" ");
  Interval total;
  do {
    const std::string amount(take("-0123456789."));
    std::string unit(take("abcdefghijklmnopqrstuvwxyz"));
    if (unit.size() > 3 && unit.ends_with('s')) unit.pop_back();
    if (unit == "sec") unit = "s";
    const auto* months = std::ranges::find(kMonths, unit, &std::pair<std::string_view, std::int64_t>::first);
    const std::optional<Duration> length = months != kMonths.end() ? parseDuration(amount, months->second)
                                           : unit == "week"        ? parseDuration(amount, 7 * kDay)
                                                                   : parseDuration(amount + unit, 1);
    if (!length || unit.empty()) return std::nullopt;
    std::int64_t& sum = months != kMonths.end() ? total.months : total.length;
    if (__builtin_add_overflow(sum, *length, &sum) || !isInstant(sum) || std::abs(total.months) > kMostMonths)
      return std::nullopt;
  } while (!text.empty());
  return total;
}

}  // namespace nostos
