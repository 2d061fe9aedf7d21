// Runs a random plan on the real engine, with its input arriving in a random way.
#pragma once

#include <map>

#include "tests/property/random_plan.h"

namespace nostos::naive {

struct RunSettings {
  /// Positions of statements.
  std::vector<std::size_t> outputs;
  std::size_t threads = 1;
  std::size_t batchRows = 8192;
  bool optimize = false;
  bool intervals = true;
  /// The most rows in one push. Sources take turns at random.
  std::size_t pushRows = 1000;
  bool extraHeartbeats = false;
  /// Whether each push is processed before the next.
  bool lockstep = false;
  /// Stops the engine midway, and goes on in another from its checkpoint.
  bool restarts = false;
  /// Instead of ending the input, sends a heartbeat far past it.
  bool staysOpen = false;
  std::uint64_t seed = 0;

  std::string text() const;
};

/// By position of the statement.
std::map<std::size_t, Rows> runOnEngine(const RandomPlan& plan, const RunSettings& settings);

}  // namespace nostos::naive
