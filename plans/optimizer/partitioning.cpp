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

Ways throughLookUp(Ways ways, const PlanNode& node, std::size_t input) {
  for (Partitioning& way : ways) {
    const Partitioning before = way;
    for (std::size_t& column : way.columns) column += input * node.inputs[0].info.schema.size();
    for (const PartitionKey& key : node.keys) {
      if (holds(before, key.inputs[input])) std::ranges::copy(key.outputs, std::back_inserter(way.columns));
    }
  }
  return ways;
}

/// Nothing unless every input can be divided by its column of the key, and they agree on the sources that they share.
std::optional<Partitioning> byKey(const PlanNode& node, const PartitionKey& key, const ByNode<PlanDivision>& known) {
  Partitioning all{.columns = key.outputs};
  for (std::size_t input = 0; input < node.inputs.size(); ++input) {
    const Ways& ways = known.at(node.inputs[input].node.get()).ways;
    const auto way =
        std::ranges::find_if(ways, [&](const Partitioning& each) { return holds(each, key.inputs[input]); });
    if (way == ways.end() || (node.inputs[input].node->source && node.inputs[input].port != 0)) return std::nullopt;
    for (const auto& [source, column] : way->bySource) {
      if (all.bySource.emplace(source, column).first->second != column) return std::nullopt;
    }
  }
  return all;
}

/// Those of all inputs, which suit a union even if none of its columns holds the key, as for a FULL JOIN.
Ways commonWays(const PlanNode& node, const ByNode<PlanDivision>& known) {
  Ways ways = known.at(node.inputs[0].node.get()).ways;
  for (const Stream& input : node.inputs) {
    std::erase_if(ways, [&](const Partitioning& way) {
      return std::ranges::count(known.at(input.node.get()).ways, way.bySource, &Partitioning::bySource) == 0;
    });
  }
  for (Partitioning& way : ways) way.columns.clear();
  return ways;
}

/// It may hold rows back or reorder them, but what becomes of one depends on no other. A written sort is left out,
/// since its order is a result.
bool treatsRowsSingly(const PlanNode& node) {
  return node.stateless || onlySetsEnds(node) || node.kind == "FINAL" || node.kind == "DEADLINE" ||
         (node.kind == "SORT" && !node.written);
}

std::vector<PartitionKey> keysOf(const PlanNode& node) {
  if (node.kind != "DISTINCT" && node.kind != "INTERSECTION" && node.kind != "DIFFERENCE") return node.keys;
  std::vector<PartitionKey> keys;
  keys.reserve(node.outputs[0].schema.size());
  for (std::size_t i = 0; i < node.outputs[0].schema.size(); ++i)
    keys.push_back({std::vector(node.inputs.size(), i), {i}});
  return keys;
}

PlanDivision divisionOf(const PlanNode& node, const ByNode<PlanDivision>& known, const Broadcast& broadcast) {
  PlanDivision division;
  if (node.inputs.empty()) {
    for (std::size_t i = 0; i < node.outputs[0].schema.size(); ++i) division.ways.push_back({{{&node, i}}, {i}});
    division.isFree = true;
  } else if (const std::optional<std::size_t> input = inputLookingUp(node, broadcast)) {
    division = known.at(node.inputs[*input].node.get());
    division.ways = throughLookUp(std::move(division.ways), node, *input);
  } else if (treatsRowsSingly(node)) {
    division = known.at(node.inputs[0].node.get());
    if (node.projection) division.ways = throughProjection(std::move(division.ways), *node.projection);
  } else {
    for (const PartitionKey& key : keysOf(node)) {
      if (std::optional<Partitioning> way = byKey(node, key, known)) division.ways.push_back(std::move(*way));
    }
    if (node.kind == "UNION" && division.ways.empty()) division.ways = commonWays(node, known);
    const auto isFree = [&](const Stream& stream) { return known.at(stream.node.get()).isFree; };
    division.isFree = node.kind == "UNION" && std::ranges::all_of(node.inputs, isFree);
  }
  return division;
}

}  // namespace

bool onlySetsEnds(const PlanNode& node) {
  // One that moves starts says how long rows wait for theirs.
  return node.kind == "TIMESTAMP" && !node.timing;
}

Broadcast withAllThatFollows(Broadcast broadcast, const PlanNodePtr& root) {
  const auto isBroadcast = [&](const Stream& input) { return broadcast.contains(input.node.get()); };
  for (const PlanNodePtr& node : nodesInOrder({root})) {
    if (!node->inputs.empty() && std::ranges::all_of(node->inputs, isBroadcast)) broadcast.insert(node.get());
  }
  return broadcast;
}

std::optional<std::size_t> inputLookingUp(const PlanNode& node, const Broadcast& broadcast) {
  const auto isBroadcast = [&](std::size_t input) { return broadcast.contains(node.inputs[input].node.get()); };
  if (node.inputs.size() != 2 || isBroadcast(0) == isBroadcast(1)) return std::nullopt;
  const std::size_t input = isBroadcast(0) ? 1 : 0;
  const bool keepsThatSide = input == 0 ? node.kind == "EXISTENCE" || node.kind == "SEMIJOIN"
                                        : node.kind == "ENRICH" || node.kind == "ASOFJOIN";
  return node.kind == "JOIN" || keepsThatSide ? std::optional(input) : std::nullopt;
}

PlanDivision divideByKeys(const PlanNodePtr& root, const Broadcast& broadcast) {
  const Broadcast whole = withAllThatFollows(broadcast, root);
  ByNode<PlanDivision> known;
  for (const PlanNodePtr& node : nodesInOrder({root})) {
    const bool isWhole = whole.contains(node.get());
    const PlanDivision& division = known[node.get()] = isWhole ? PlanDivision{} : divisionOf(*node, known, whole);
    if ((!isWhole || node == root) && division.ways.empty() && !division.isFree) return {.obstacle = node.get()};
  }
  return known.at(root.get());
}

}  // namespace nostos
