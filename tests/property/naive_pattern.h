// SASE+ by its definition: tries every sequence of events and keeps those that the rules allow.
#pragma once

#include <optional>

#include "tests/property/rows.h"

namespace nostos::naive {

/// For each step, the events that it has taken.
using Binding = std::vector<std::vector<Values>>;

struct PatternStep {
  std::size_t port = 0;
  bool repeats = false;
  bool negated = false;
  /// Whether the step can take an event. A negated step sees the whole match.
  std::vector<std::function<bool(const Binding&, const Values&)>> conditions{};
};

struct NaivePattern {
  std::vector<PatternStep> steps;
  std::string strategy;
  Columns key;
  std::optional<Duration> within;
  bool oneMatchPerInstance = false;
  std::vector<std::function<bool(const Binding&)>> finalConditions;
  std::vector<std::function<Value(const Binding&)>> results;
};

Rows matchesOf(const NaivePattern& pattern, const std::vector<Rows>& inputs, Time lastSourceTime);

}  // namespace nostos::naive
