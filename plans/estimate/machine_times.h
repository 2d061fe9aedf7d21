// What it costs on this machine for a lone row to get through a plan that does nothing.
#pragma once

namespace nostos {

struct MachineTimes {
  /// From a source to a sink's thread, which has been asleep.
  double wake = 0;
  /// From one operator to the next.
  double handOver = 0;
};

/// Measured at the first call, which takes about a quarter of a second.
const MachineTimes& measuredMachineTimes();

}  // namespace nostos
