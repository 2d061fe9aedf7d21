#include "operators/windows/window_length.h"

#include <absl/strings/ascii.h>
#include <absl/strings/numbers.h>
#include <fmt/format.h>

#include <array>

#include "operators/catalogue/durations.h"

namespace nostos {
namespace {

constexpr Duration kMeanMonth = 2'629'746 * kSecond;

/// Zero for a week.
std::optional<std::int64_t> monthsIn(std::string_view unit) {
  constexpr std::array<std::pair<std::string_view, std::int64_t>, 4> kUnits{
      {{"WEEKS", 0}, {"MONTHS", 1}, {"QUARTERS", 3}, {"YEARS", 12}}};
  for (const auto& [name, months] : kUnits) {
    if (sameName(unit, name) || sameName(unit, name.substr(0, name.size() - 1))) return months;
  }
  return std::nullopt;
}

}  // namespace

std::string WindowLength::text() const {
  if (months > 0) return fmt::format("{} MONTHS", months);
  return isWeeks ? fmt::format("{} WEEKS", duration / (7 * kDay)) : durationText(duration);
}

bool isCalendarUnit(std::string_view name) { return monthsIn(name).has_value(); }

WindowLength windowLengthOf(const Literal& literal, Duration unit) {
  const std::string text =
      literal.items.size() == 2 ? literal.items[0].asString() + literal.items[1].asString() : literal.text.str();
  const std::size_t name = std::min(text.find_first_not_of("0123456789.- "), text.size());
  const std::optional<std::int64_t> months = monthsIn(text.substr(name));
  if (!months) {
    const Duration duration = literal.asDuration(unit);
    if (duration <= 0) literal.fail("this must be longer than zero");
    return {duration};
  }
  const Duration each = *months > 0 ? *months * kMeanMonth : 7 * kDay;
  std::int64_t count = 0;
  if (!absl::SimpleAtoi(text.substr(0, name), &count) || count < 1 || count > kMaxTime / each)
    literal.fail("expected a whole number of weeks, months, quarters or years, from 1 to 285 years");
  const WindowLength length{count * each, count * *months, *months == 0};
  literal.means(length.text());
  return length;
}

}  // namespace nostos
