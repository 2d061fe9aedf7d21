// Times in a spelling that a plan describes.
#pragma once

#include <optional>
#include <string>
#include <vector>

#include "nostos/call.h"
#include "operators/text/time_text.h"

namespace nostos {

class DateFormat {
 public:
  /// The year of times that name none: a leap year, and earlier than any log.
  static constexpr int kNoYear = 1904;

  enum class Part : std::uint8_t {
    Character,
    Spaces,
    Year,
    ShortYear,
    Month,
    MonthName,
    Day,
    DayOfYear,
    Weekday,
    Ignored,
    Hour,
    Hour12,
    AmPm,
    Minute,
    Second,
    Fraction,
    Offset,
    EpochSeconds,
    Open,
    Close,
  };
  struct Step {
    Part part;
    char character = 0;
    /// For an opening bracket, the position of its closing one.
    std::size_t close = 0;
  };

  /// Takes a Java pattern such as `dd/MM/yyyy HH:mm[:ss]`, as Odysseus does, or one of strptime's with `%`.
  explicit DateFormat(const Literal& pattern);

  const std::string& pattern() const { return pattern_; }
  bool hasYear() const { return has(Part::Year) || has(Part::ShortYear) || has(Part::EpochSeconds); }
  bool has(Part part) const;

  std::optional<WallTime> parse(std::string_view text) const;
  /// Whether the text begins with a time in this spelling.
  bool begins(std::string_view text) const;

 private:
  std::string pattern_;
  std::vector<Step> steps_;
};

/// Throws a PlanError at a pattern that has an unknown letter.
std::vector<DateFormat::Step> stepsOfPattern(const Literal& pattern);

}  // namespace nostos
