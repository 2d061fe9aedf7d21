#include "operators/relational/relational.h"

#include "operators/catalogue/builtins.h"

namespace nostos {

PlanNode endlessNode(const Call& call, std::vector<Stream> inputs) {
  PlanNode node = call.node();
  node.inputs = std::move(inputs);
  node.outputs = {node.inputs[0].info};
  node.outputs[0].ends = {};
  node.endHandling = EndHandling::Consumes;
  return node;
}

void addRelationalOperators(Catalogue& catalogue) {
  for (const auto make : {bucketSpec, sortSpec, limitSpec, finalSpec, topRowsSpec, overSpec, semiJoinSpec, asOfJoinSpec,
                          eachSessionSpec, gapFillSpec}) {
    OperatorSpec spec = make();
    spec.family = "Final results";
    catalogue.add(std::move(spec));
  }
  catalogue.add(matchRecognizeSpec());
}

}  // namespace nostos
