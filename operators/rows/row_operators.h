// Operators with one input that look at rows one by one.
#pragma once

#include "nostos/catalogue.h"

namespace nostos {

OperatorSpec selectSpec();
OperatorSpec routeSpec();
OperatorSpec projectSpec();
OperatorSpec mapSpec();
OperatorSpec renameSpec();
OperatorSpec stateMapSpec();
OperatorSpec sampleSpec();
OperatorSpec changeDetectSpec();
OperatorSpec timeShiftSpec();
OperatorSpec timestampSpec();
OperatorSpec timestampToPayloadSpec();
OperatorSpec timeoutSpec();
OperatorSpec calcLatencySpec();

/// One entry of the `expressions` of MAP and STATEMAP.
struct MapEntry {
  Literal expression;
  std::optional<std::string> name;

  static std::vector<MapEntry> listOf(const Call& call);
  /// The output column. A plain reference to a column of `input` keeps that column's name.
  Field field(const Expression& compiled, const Schema& input) const;
};

}  // namespace nostos
