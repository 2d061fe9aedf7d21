// How soon a stream's heartbeat gets to a given time. All times are seconds after the input event that a row needs.
#pragma once

#include <algorithm>
#include <cmath>

#include "plans/estimate/flow.h"

namespace nostos {

struct StreamClock {
  /// The least step in event time. A heartbeat that has come this far past an instant has passed it.
  static constexpr double kJustPast = 1e-9;

  /// When the row leaves on this stream, leaving processing aside, and where it starts.
  double leaves = 0;
  double start = 0;
  /// The heartbeat moves every `tick` and then trails by `lag`. It shows `base` later still.
  double tick = 0;
  double lag = 0;
  double base = 0;
  /// The silence after which its sources let the others go on.
  double idle = HUGE_VAL;
  /// Whether the row comes at the best moment: last in its window, and just before the other sources' next rows.
  bool isLucky = false;

  /// When the heartbeat reaches `ahead` past the row's start, if the row came with a tick.
  double reaches(double ahead) const { return base + wholeUp((ahead + lag) / tick) * tick; }
  /// The same for a row of another source, which may just have missed one.
  double reachesUnaligned(double ahead) const {
    return base + std::max(0.0, lag) + ahead + (isLucky ? 0 : std::min(tick, idle));
  }

  /// Through a window that moves in steps. The worst case is a row at the beginning of one.
  void moveInStepsOf(double step) {
    const double closes = reaches(isLucky ? kJustPast : step);
    tick = std::max(tick, step);
    base = closes - tick;
    lag = 0;
  }
};

}  // namespace nostos
