// The plans and inputs on which the latency estimate is checked against real runs.
#pragma once

#include "nostos/engine.h"

namespace nostos::bench {

struct Case {
  std::string name;
  /// Reads files, and has one output.
  Query query;
  /// Event time passes at this many times real time.
  double speed = 1;
  /// The first results are one set while their starts are at most this far apart.
  Duration setGap = 0;
};

/// Writes their input files too, which differ from seed to seed.
std::vector<Case> estimateCases(int seed);

}  // namespace nostos::bench
