// Turns a plan into a graph of units, and estimates that.
#pragma once

#include "nostos/estimate.h"

namespace nostos {

struct PlanEstimate {
  Estimate estimate;
  /// By the name of each unit. A sink has one unit for each input, which is named after that stream.
  std::map<std::string, PlanNodePtr> nodes;
};

/// The name of the unit for one input of a sink.
std::string outputNameOf(const PlanNode& sink, const Stream& input);

/// For the nodes of a physical plan. Tables are there before any row, so they and what follows from them alone have no
/// units. Throws UsageError if a rate is missing or names no source.
PlanEstimate estimatePlan(const std::vector<PlanNodePtr>& nodesInOrder, const EstimateSettings& settings);

}  // namespace nostos
