// What a host can tell its users about a plan's alerts and windows.
#pragma once

#include "nostos/plan_node.h"

namespace nostos {

struct AlertDescription {
  /// A comparison of a column with a number.
  struct Threshold {
    std::size_t column;
    double value;
    /// Whether it is in the condition that fires, and not in the one that resolves.
    bool fires;
  };

  PlanNodePtr node;
  /// The rows that it judges. The positions below are in these.
  Stream readings;
  std::vector<std::size_t> keys;
  /// Those that its conditions and reports read, without the keys.
  std::vector<std::size_t> columns{};
  std::vector<Threshold> thresholds{};
};

/// Set if the stream is an alert's own. For its node, Engine::inspect gives a row for each key that is firing or
/// pending: the keys, `state`, `since`, and `due`, the time at which the state changes if no row prevents it.
std::optional<AlertDescription> describeAlert(const Stream& stream);

/// For a window that moves in steps, the time that its input must reach after `now` to close the open one.
std::optional<Time> windowClosesAt(const PlanNode& node, Time now);

}  // namespace nostos
