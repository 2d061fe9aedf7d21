// Windows only change the intervals of rows.
#pragma once

#include "nostos/catalogue.h"
#include "operators/windows/window_length.h"

namespace nostos {

struct SessionRule {
  Duration threshold;
  /// Zero is none.
  Duration maxDuration;
  std::vector<std::size_t> partition;
};

/// The `makeOperator` of a SESSIONWINDOW, whose work an aggregate may take over.
struct SessionWindowMaker {
  SessionRule rule;
  Schema schema;
  std::unique_ptr<Operator> operator()(const ColumnUse& use) const;
};

OperatorSpec timeWindowSpec();
OperatorSpec hopWindowSpec();
OperatorSpec eachHopSpec();
OperatorSpec elementWindowSpec();
OperatorSpec sessionWindowSpec();
OperatorSpec predicateWindowSpec();

WindowLength lengthOf(const Call& call, std::string_view name);
/// The windows that a call's `size`, `slide` and `timezone` describe.
WindowGrid gridOf(const Call& call);

/// What all windows share: the input's columns, with its ends replaced by ones of this shape.
PlanNode windowNode(const Call& call, EndShape shape);

}  // namespace nostos
