#include "plans/physical/checked_columns.h"

#include <algorithm>
#include <map>

#include "connectors/endpoints.h"
#include "connectors/sources/source_description.h"

namespace nostos {
namespace {

bool marksBadValues(const PlanNode& node) { return node.source && node.source->canMarkBadValues(); }

}  // namespace

bool isOnlooker(const PlanNode& node) {
  return node.sink && node.sink->isFollowed && node.inputs[0].node->source && node.inputs[0].port == 0;
}

PlanNodePtr CheckedColumns::standInFor(const PlanNodePtr& source, const ColumnSet& columns) {
  for (const StandIn& known : standIns_) {
    if (known.source == source && known.columns == columns) return known.node;
  }
  PlanNode copy = *source;
  copy.identity += "\nstand-in " + std::to_string(standIns_.size());
  return standIns_.emplace_back(StandIn{std::make_shared<const PlanNode>(std::move(copy)), source, columns}).node;
}

Roots CheckedColumns::withStandIns(Roots roots, const std::vector<std::size_t>& queryOfRoot, const UseOf& useOf) {
  using Positions = std::vector<std::size_t>;
  const auto rootsAt = [&](const Positions& positions) {
    Roots some;
    for (const std::size_t position : positions) some.push_back(roots[position]);
    return some;
  };
  std::map<std::size_t, Positions> byQuery;
  for (std::size_t root = 0; root < queryOfRoot.size(); ++root) {
    if (!isOnlooker(*roots[root]) && !roots[root]->source) byQuery[queryOfRoot[root]].push_back(root);
  }
  std::map<std::map<const PlanNode*, PlanNodePtr>, Positions> byStandIns;
  for (const auto& [query, positions] : byQuery) {
    const ByNode<ColumnUse> use = useOf(rootsAt(positions));
    std::map<const PlanNode*, PlanNodePtr> standIns;
    for (const PlanNodePtr& node : nodesInOrder(rootsAt(positions))) {
      if (!marksBadValues(*node)) continue;
      const std::vector<ColumnSet>& ports = use.at(node.get()).outputs;
      ColumnSet rowsOrLate = ports[0];
      for (std::size_t i = 0; i < rowsOrLate.size(); ++i) rowsOrLate[i] = rowsOrLate[i] || ports[kLatePort][i];
      standIns[node.get()] = standInFor(node, rowsOrLate);
    }
    if (!standIns.empty()) std::ranges::copy(positions, std::back_inserter(byStandIns[standIns]));
  }
  for (const auto& group : byStandIns) {
    const Roots apart = rebuild(rootsAt(group.second), [&](const PlanNodePtr& node, const PlanNode& original) {
      return Stream{group.first.contains(&original) ? group.first.at(&original) : node};
    });
    for (std::size_t i = 0; i < apart.size(); ++i) roots[group.second[i]] = apart[i];
  }
  return roots;
}

Roots CheckedColumns::withSourcesBack(const Roots& roots, ByNode<std::vector<ColumnSet>>& checked) const {
  const auto standInAt = [&](const PlanNode* node) {
    return std::ranges::find(standIns_, node, [](const StandIn& each) { return each.node.get(); });
  };
  return rebuild(roots, [&](const PlanNodePtr& node, const PlanNode& original) {
    if (const auto standIn = standInAt(&original); standIn != standIns_.end()) return Stream{standIn->source};
    std::vector<ColumnSet>& byInput = checked[node.get()];
    for (const Stream& input : original.inputs) {
      const auto standIn = standInAt(input.node.get());
      ColumnSet& columns = byInput.emplace_back();
      if (standIn != standIns_.end() && input.port != kMalformedPort) columns = standIn->columns;
      if (isOnlooker(original) && marksBadValues(*input.node)) columns.assign(input.info.schema.size(), true);
    }
    return Stream{node};
  });
}

}  // namespace nostos
