#include "operators/odysseus/odysseus_operators.h"

#include "operators/catalogue/builtins.h"

namespace nostos {

void addOdysseusOperators(Catalogue& catalogue) {
  for (const auto make : {coalesceSpec, drainSpec, elementJoinSpec}) {
    OperatorSpec spec = make();
    spec.family = "Odysseus";
    catalogue.add(std::move(spec));
  }
}

}  // namespace nostos
