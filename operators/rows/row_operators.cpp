#include "operators/rows/row_operators.h"

#include "operators/catalogue/builtins.h"

namespace nostos {

void addRowOperators(Catalogue& catalogue) {
  for (const auto make :
       {selectSpec, routeSpec, projectSpec, mapSpec, renameSpec, stateMapSpec, sampleSpec, changeDetectSpec,
        timeShiftSpec, timestampSpec, timestampToPayloadSpec, timeoutSpec, calcLatencySpec}) {
    OperatorSpec spec = make();
    spec.family = "Rows";
    catalogue.add(std::move(spec));
  }
}

}  // namespace nostos
