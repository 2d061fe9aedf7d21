// What a run tells the user about itself.
#pragma once

#include <string>
#include <vector>

#include "nostos/statistics.h"

namespace nostos {

using RunFigures = std::vector<NodeStatistics>;

struct RunResult {
  RunFigures figures;
  double seconds;
  bool stopped;
};

/// One line, with a bar if the size of the input is known.
std::string progressLine(const RunFigures& figures, double seconds);
/// One line, after one for each place that dropped something.
std::string summaryText(const RunResult& run);

/// With a comma between thousands.
std::string countText(std::uint64_t count);

}  // namespace nostos
