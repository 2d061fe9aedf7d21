#include "plans/optimizer/partitioning.h"

#include <algorithm>

#include "operators/expressions/expression.h"

namespace nostos {
namespace {

using Ways = std::vector<Partitioning>;

bool holds(const Partitioning& way, std::size_t column) { return std::ranges::count(way.columns, column) > 0; }

Ways throughProjection(Ways ways, const std::vector<ExpressionPtr>& outputs) {
  for (Partitioning& way : ways) {
    std::vector<std::size_t> copies;
    for (std::size_t i = 0; i < outputs.size(); ++i) {
      if (outputs[i]->kind == Expression::Kind::Column && holds(way, outputs[i]->column)) copies.push_back(i);
    }
    way.columns = std::move(copies);
  }
  return ways;
}

/// Nothing unless every input can be divided by its column of the key, and they agree on the sources that they share.
std::optional<Partitioning> byKey(const PlanNode& node, const PartitionKey& key, const ByNode<Ways>& known) {
  Partitioning all{.columns = key.outputs};
  for (std::size_t input = 0; input < node.inputs.size(); ++input) {
    const Ways& ways = known.at(node.inputs[input].node.get());
    const auto way =
        std::ranges::find_if(ways, [&](const Partitioning& each) { return holds(each, key.inputs[input]); });
    if (way == ways.end() || (node.inputs[input].node->source && node.inputs[input].port != 0)) return std::nullopt;
    for (const auto& [source, column] : way->bySource) {
      if (all.bySource.emplace(source, column).first->second != column) return std::nullopt;
    }
  }
  return all;
}

Ways waysOf(const PlanNode& node, const ByNode<Ways>& known) {
  Ways ways;
  if (node.inputs.empty()) {
    for (std::size_t i = 0; i < node.outputs[0].schema.size(); ++i) ways.push_back({{{&node, i}}, {i}});
  } else if (node.stateless || node.clock) {
    ways = known.at(node.inputs[0].node.get());
  }
  if (node.projection) return throughProjection(std::move(ways), *node.projection);
  for (const PartitionKey& key : node.keys) {
    if (std::optional<Partitioning> way = byKey(node, key, known)) ways.push_back(std::move(*way));
  }
  return ways;
}

}  // namespace

std::vector<Partitioning> partitioningsOf(const PlanNodePtr& root) {
  ByNode<Ways> known;
  for (const PlanNodePtr& node : nodesInOrder({root})) known.emplace(node.get(), waysOf(*node, known));
  return known.at(root.get());
}

}  // namespace nostos
