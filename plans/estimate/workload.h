// The rates, processing times and selectivities of a plan's nodes: given, measured in a sample run, or defaults.
#pragma once

#include <deque>
#include <optional>

#include "nostos/estimate.h"
#include "plans/estimate/machine_times.h"

namespace nostos {

struct NodeWork {
  double secondsPerRow = 0;
  /// Rows out for each row in, if measured.
  std::optional<double> selectivity;
};

class Workload {
 public:
  explicit Workload(const EstimateSettings& settings);

  const MachineTimes& machine() const { return machine_; }
  /// Rows a second of event time.
  double rateOf(const PlanNode& source);
  /// Nodes that share a name and a kind get the profile's entries in order.
  NodeWork workOf(const PlanNode& node, const std::string& unitName);

  /// Call it last. Throws UsageError if a rate is missing or names no source, or the profile is of another plan.
  std::vector<std::string> assumptions() const;

 private:
  std::deque<const NodeStatistics*>& entriesOf(const PlanNode& node);

  const EstimateSettings& settings_;
  MachineTimes machine_;
  std::map<std::pair<std::string, std::string>, std::deque<const NodeStatistics*>> profile_;
  std::vector<std::string> sources_;
  std::vector<std::string> unrated_;
  std::vector<std::string> unmeasured_;
  std::vector<std::string> silent_;
  bool anyFound_ = false;
};

}  // namespace nostos
