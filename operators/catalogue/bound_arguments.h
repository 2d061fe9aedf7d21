// A call's arguments by what they came to mean, apart from how they were spelt.
#pragma once

#include "nostos/call.h"

namespace nostos {

struct BoundArguments {
  std::vector<Argument> given;
  /// The start of PlanNode::identity, which only holds the names of the inputs' columns.
  std::string columnNames;
};

/// Gives the value, and each of its items, a place of its own to note its meaning.
void awaitMeaning(Literal& value);

/// What a node computes from its inputs, with columns by position, durations in nanoseconds and no names of results.
std::string structureOf(const PlanNode& node);

/// Odysseus's hints, which any operator takes and which cannot change a result here.
bool isTuningHint(std::string_view parameter);

}  // namespace nostos
