// The library's way in: from a query to its estimate.
#include <algorithm>

#include "plans/engine/prepare.h"
#include "plans/engine/push_source.h"
#include "plans/estimate/plan_estimate.h"
#include "plans/estimate/sample_estimate.h"

namespace nostos {
namespace {

Roots withoutTaps(Roots sinks) {
  std::erase_if(sinks, [](const PlanNodePtr& sink) { return sink->kind == Tap::kKind; });
  return sinks;
}

}  // namespace

Estimate estimate(const Query& query, const EstimateSettings& settings, const EngineOptions& options) {
  PreparedQuery prepared = prepareQuery(query, {withInput(options.catalogue)});
  deliverResults(prepared, query, nullptr);
  const PlanningSettings planning{
      .optimizer = {prepared.rewrite && options.optimize, prepared.share && options.optimize},
      .stableState = !options.stateDirectory.empty()};
  return estimateSinks(prepared.sinks, planning, settings);
}

Estimate PreparedQuery::estimate(const EstimateSettings& settings) const {
  return estimateSinks(withoutTaps(sinks), {{rewrite, share}}, settings);
}

Estimate QueryStatus::estimate(const EstimateSettings& settings) const {
  Roots sinks;
  ByNode<std::uint64_t> ids;
  for (const auto& [id, node] : nodes) {
    ids[node.get()] = id;
    if (node->sink) sinks.push_back(node);
  }
  PlanEstimate plan = estimatePlan(nodesInOrder(withoutTaps(sinks)), settings);
  for (UnitEstimate& unit : plan.estimate.units) unit.node = ids[plan.nodes[unit.unit.name].get()];
  return plan.estimate;
}

}  // namespace nostos
