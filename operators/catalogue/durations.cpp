#include "operators/catalogue/durations.h"

#include <absl/numeric/int128.h>
#include <absl/strings/ascii.h>
#include <fmt/format.h>

#include <algorithm>
#include <array>

#include "nostos/text.h"

namespace nostos {
namespace {

struct TimeUnit {
  std::string_view name;
  std::string_view symbol;
  Duration length;
};

constexpr std::array<TimeUnit, 7> kTimeUnits{{{"NANOSECONDS", "ns", kNanosecond},
                                              {"MICROSECONDS", "us", kMicrosecond},
                                              {"MILLISECONDS", "ms", kMillisecond},
                                              {"SECONDS", "s", kSecond},
                                              {"MINUTES", "min", kMinute},
                                              {"HOURS", "h", kHour},
                                              {"DAYS", "d", kDay}}};

}  // namespace

std::optional<Duration> timeUnitNamed(std::string_view name) {
  for (const TimeUnit& unit : kTimeUnits) {
    const std::string_view singular = unit.name.substr(0, unit.name.size() - 1);
    if (sameName(name, unit.name) || sameName(name, singular) || sameName(name, unit.symbol)) return unit.length;
  }
  return std::nullopt;
}

std::vector<std::string> timeUnitNames() {
  std::vector<std::string> names;
  names.reserve(kTimeUnits.size());
  for (const TimeUnit& unit : kTimeUnits) names.emplace_back(unit.name);
  return names;
}

std::optional<Duration> parseDuration(std::string_view text, Duration unit) {
  constexpr int kMostDigits = 22;
  const bool negative = text.starts_with('-');
  if (negative) text.remove_prefix(1);
  absl::int128 amount = 0;
  absl::int128 scale = 1;
  int digits = 0;
  for (bool fraction = false; !text.empty(); text.remove_prefix(1)) {
    if (text[0] == '.' && !fraction) {
      fraction = true;
      continue;
    }
    if (!absl::ascii_isdigit(text[0])) break;
    if (++digits > kMostDigits) return std::nullopt;
    amount = amount * 10 + (text[0] - '0');
    if (fraction) scale *= 10;
  }
  while (text.starts_with(' ')) text.remove_prefix(1);
  const std::optional<Duration> length = text.empty() ? unit : timeUnitNamed(text);
  if (digits == 0 || !length) return std::nullopt;
  amount *= *length;
  if (amount % scale != 0 || amount / scale > kMaxTime) return std::nullopt;
  return static_cast<Duration>(negative ? -amount / scale : amount / scale);
}

std::string durationText(Duration duration) {
  if (duration == 0) return "0s";
  TimeUnit largest = kTimeUnits[0];
  for (const TimeUnit& unit : kTimeUnits) {
    if (duration % unit.length == 0) largest = unit;
  }
  return fmt::format("{}{}", duration / largest.length, largest.symbol);
}

}  // namespace nostos
