#include "plans/engine/source_demands.h"

#include "connectors/endpoints.h"
#include "connectors/sources/source_description.h"
#include "plans/physical/checked_columns.h"

namespace nostos {
namespace {

struct Readers {
  void add(const RunningPlan::Entry& reader, std::size_t input) {
    const PlanNode& node = *reader.node;
    demand.filter = ++count == 1 && node.inputs[input].port == 0 ? node.selection : nullptr;
    if (isOnlooker(node)) return demand.followers.push_back(node.sink->isFollowed);
    // Those are the records with any bad value.
    if (node.inputs[input].port == kMalformedPort) return demand.columns.assign(demand.columns.size(), true);
    for (const ColumnSet* needed : {&reader.use.inputs[input], &reader.checked[input]}) {
      for (std::size_t column = 0; column < needed->size(); ++column)
        demand.columns[column] = demand.columns[column] || (*needed)[column];
    }
  }

  Demand demand;
  std::size_t count = 0;
};

}  // namespace

void tellSourcesOfReaders(const RunningPlan& plan, const std::map<NodeId, RunningPlan::Entry>& leaving) {
  std::map<NodeId, Readers> bySource;
  for (const auto& [id, entry] : plan.nodes) {
    if (dynamic_cast<HeedsDemand*>(entry.source) != nullptr)
      bySource[id].demand.columns.resize(entry.node->outputs[0].schema.size());
  }
  for (const auto* entries : {&plan.nodes, &leaving}) {
    for (const auto& [id, entry] : *entries) {
      for (std::size_t input = 0; input < entry.inputs.size(); ++input) {
        if (bySource.contains(entry.inputs[input])) bySource.at(entry.inputs[input]).add(entry, input);
      }
    }
  }
  for (auto& [id, readers] : bySource) {
    Demand& demand = readers.demand;
    // A source that is only shown has no query to spare the time for.
    if (readers.count > 0 && readers.count == demand.followers.size())
      demand.columns.assign(demand.columns.size(), true);
    dynamic_cast<HeedsDemand&>(*plan.nodes.at(id).source).require(std::move(demand));
  }
}

}  // namespace nostos
