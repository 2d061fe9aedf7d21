// The rules that look at one node and its input.
#include <algorithm>

#include "operators/expressions/expression.h"
#include "operators/rows/building_blocks.h"
#include "plans/optimizer/rules.h"

namespace nostos {
namespace {

Stream unchanged(const PlanNodePtr& node) { return {node}; }

PlanNode blankCopy(const PlanNode& node, const Stream& input) { return partOf(node, node.kind, input); }

bool doesNothing(const PlanNode& node) {
  if (!node.selection) return onlyRenames(node);
  return node.selection->kind == Expression::Kind::Constant && node.selection->constant == Value(true);
}

Roots share(const Roots& roots, bool sourcesOnly) {
  const ByNode<std::string> prints = fingerprints(roots);
  std::unordered_map<std::string, PlanNodePtr> firsts;
  return rebuild(roots, [&](const PlanNodePtr& node, const PlanNode& original) {
    if (node->sink || (sourcesOnly && !node->source)) return unchanged(node);
    return unchanged(firsts.emplace(prints.at(&original), node).first->second);
  });
}

}  // namespace

Roots foldConstantExpressions(const Roots& roots) {
  return rebuild(roots, [](const PlanNodePtr& node, const PlanNode& /*original*/) {
    if (node->selection) {
      const ExpressionPtr folded = foldConstants(node->selection);
      if (folded != node->selection) return Stream::of(asSelection(blankCopy(*node, node->inputs[0]), folded));
    } else if (node->projection) {
      std::vector<ExpressionPtr> folded = *node->projection;
      std::ranges::transform(folded, folded.begin(), foldConstants);
      if (folded != *node->projection) {
        return Stream::of(asProjection(blankCopy(*node, node->inputs[0]), folded, node->outputs[0].schema));
      }
    }
    return unchanged(node);
  });
}

Roots removeIdleOperators(const Roots& roots) {
  return rebuild(roots, [](const PlanNodePtr& node, const PlanNode& /*original*/) {
    return doesNothing(*node) ? node->inputs[0] : unchanged(node);
  });
}

Roots fuseProjections(const Roots& roots) {
  return rebuild(roots, [](const PlanNodePtr& node, const PlanNode& /*original*/) {
    if (!node->projection) return unchanged(node);
    const PlanNode& first = *node->inputs[0].node;
    if (!first.projection || !std::ranges::all_of(*first.projection, isColumn)) return unchanged(node);
    std::vector<ExpressionPtr> fused = *node->projection;
    for (ExpressionPtr& expression : fused) {
      expression =
          substituteColumns(expression, [&](const Expression& column) { return (*first.projection)[column.column]; });
    }
    return Stream::of(asProjection(blankCopy(*node, first.inputs[0]), fused, node->outputs[0].schema));
  });
}

Roots shareEqualSubplans(const Roots& roots) { return share(roots, false); }

Roots shareEqualSources(const Roots& roots) { return share(roots, true); }

}  // namespace nostos
