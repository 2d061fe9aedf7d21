#include "operators/catalogue/builtins.h"

#include "nostos/catalogue.h"

namespace nostos {

Catalogue Catalogue::builtin() {
  Catalogue catalogue;
  addFunctions(catalogue);
  addSourcesAndSinks(catalogue);
  addRowOperators(catalogue);
  addWindows(catalogue);
  addAggregates(catalogue);
  addCombiningOperators(catalogue);
  addPatterns(catalogue);
  return catalogue;
}

}  // namespace nostos
