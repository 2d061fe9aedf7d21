// `nostos estimate`: what its command line says.
#pragma once

#include "apps/common/plan_options.h"

namespace nostos {

struct EstimateOptions {
  /// Each of its files is a plan or a graph of its own.
  PlanOptions plan;
  /// Each is SOURCE=RATE, or a rate for all other sources.
  std::vector<std::string> rates;
  std::vector<std::string> profiles;
  /// Each is SOURCE=FILE, or a file for the only source with a time.
  std::vector<std::string> samples;
  std::string wake;
  double speed = 1;
  std::string budget;
  std::string sweep;
  std::string format = "table";
};

/// Returns whether every reactivity latency is within the budget.
bool runEstimate(const EstimateOptions& options);

}  // namespace nostos
