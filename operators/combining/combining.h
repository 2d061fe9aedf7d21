// Operators that combine streams, or the rows of one snapshot.
#pragma once

#include "nostos/catalogue.h"

namespace nostos {

OperatorSpec unionSpec();
OperatorSpec mergeSpec();
OperatorSpec joinSpec();
OperatorSpec leftJoinSpec();
OperatorSpec existenceSpec();
OperatorSpec enrichSpec();
OperatorSpec intersectionSpec();
OperatorSpec differenceSpec();
OperatorSpec distinctSpec();
OperatorSpec topKSpec();
OperatorSpec bufferedFilterSpec();

/// Each takes `node` with its names and inputs, and completes it. A predicate reads the left columns, then the right.
PlanNode asUnion(PlanNode node);
PlanNode asExistence(PlanNode node, const ExpressionPtr& predicate, bool wantsPartner);

/// Converts the inputs to common column types, and gives the node the first one's columns.
void alignInputs(PlanNode& node);
/// The columns of one stream, then those of another.
Schema sideBySide(const StreamInfo& left, const StreamInfo& right);
/// Whether both tumble on the same grid, or both never end.
bool endAlike(const EndShape& a, const EndShape& b);

}  // namespace nostos
