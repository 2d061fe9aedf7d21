// What the operators of this folder share.
#pragma once

#include <optional>

#include "nostos/catalogue.h"
#include "operators/aggregates/aggregates.h"

namespace nostos {

struct AlertPlan {
  std::string name;
  /// Its last column is the number of the row's key.
  Schema input;
  /// The name, the keys, state, since and at, and then the reports.
  Schema output{};
  std::vector<std::size_t> keys{};
  /// Null for an alert on silence.
  ExpressionPtr fire{};
  /// Null if it takes no more than that `fire` is not true.
  ExpressionPtr resolve{};
  Duration fireFor = 0;
  Duration resolveFor = 0;
  std::optional<Duration> forgetAfter{};
  std::vector<Aggregation> reports{};
  bool rowsEnd = false;
};

/// A node's `makeOperator`, by which its plan can be found again.
struct AlertMaker {
  AlertPlan plan;
  std::unique_ptr<Operator> operator()(const ColumnUse& use) const;
};

/// Appends a small number for each key. All alerts on one stream share this node, so a key is looked up once however
/// many there are. The number of a key that was silent for longer than `forgetAfter` may go to another.
Stream withKeyNumbers(const PlanNode& whole, const Stream& input, const std::vector<std::size_t>& keys,
                      std::optional<Duration> forgetAfter);

}  // namespace nostos
