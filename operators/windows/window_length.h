// The length of a window, which unlike other durations may count weeks or months.
#pragma once

#include "nostos/call.h"

namespace nostos {

struct WindowLength {
  /// For months, their mean.
  Duration duration = 0;
  std::int64_t months = 0;
  /// Windows of weeks begin on a Monday.
  bool isWeeks = false;

  /// As a script would spell it, whatever its unit.
  std::string text() const;
  bool operator==(const WindowLength&) const = default;
};

/// WEEKS, MONTHS, QUARTERS or YEARS, also in the singular.
bool isCalendarUnit(std::string_view name);
/// Throws a PlanError unless it is longer than zero.
WindowLength windowLengthOf(const Literal& literal, Duration unit);

}  // namespace nostos
