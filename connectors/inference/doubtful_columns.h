// Columns that were inferred as text although they were probably meant otherwise, and the value that is to blame.
#pragma once

#include "nostos/plan_node.h"

namespace nostos {

struct DoubtfulColumn {
  std::string name;
  std::string explanation;
  /// Whether a plan that reads it deserves a warning. Otherwise it only helps to explain an error.
  bool misleads = false;
  /// It holds dates whose order is unknown, so a plan that relies on their order is refused.
  bool hasNoOrder = false;
};

/// None unless the node is a source that inferred its columns.
std::vector<DoubtfulColumn> doubtfulColumnsOf(const PlanNode& node);

}  // namespace nostos
