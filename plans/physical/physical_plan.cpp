#include "plans/physical/physical_plan.h"

#include <fmt/format.h>

#include <algorithm>

#include "connectors/endpoints.h"
#include "nostos/text.h"
#include "nostos/timing.h"
#include "operators/catalogue/bound_arguments.h"
#include "operators/rows/building_blocks.h"
#include "plans/optimizer/rules.h"
#include "plans/physical/checked_columns.h"
#include "plans/physical/fused_forms.h"
#include "plans/physical/history_gate.h"

namespace nostos {
namespace {

constexpr const char* kPruning = "prune-columns";

void unite(ColumnSet& into, const ColumnSet& from) {
  for (std::size_t i = 0; i < into.size(); ++i) into[i] = into[i] || from[i];
}

void deriveInputUse(const PlanNode& node, ColumnUse& use) {
  for (const Stream& input : node.inputs) use.inputs.emplace_back(input.info.schema.size(), !node.lineage);
  if (!node.lineage) return;
  for (const InputColumn& read : node.reads) use.inputs[read.input][read.column] = true;
  for (const ColumnSet& port : use.outputs) {
    for (std::size_t column = 0; column < port.size(); ++column) {
      if (!port[column]) continue;
      for (const InputColumn& from : node.lineage->at(column)) use.inputs[from.input][from.column] = true;
    }
  }
}

/// A running node cannot begin to give another column, so those that an edit of a live rule should keep give all.
class ColumnsForEdits {
 public:
  explicit ColumnsForEdits(const std::vector<PlanNodePtr>& nodes)
      : hasLiveAlert_(std::ranges::count(nodes, "ALERT", &PlanNode::kind) > 0 &&
                      std::ranges::any_of(nodes, [](const PlanNodePtr& node) { return isLiveSource(*node); })) {}

  bool areAllGivenBy(const PlanNode& node) const {
    if (node.source) return (node.source->isLive() && hasLiveAlert_) || node.source->decodesAll();
    return hasLiveAlert_ && (node.kind == "ALERT" || node.kind == "KEYNUMBERS");
  }

 private:
  bool hasLiveAlert_;
};

bool holdsRowsBack(const PlanNode& node) {
  const auto limitsJumps = [](const Argument& given) { return sameName(given.name, "maxJump"); };
  return (node.timing && node.timing->lag > 0) ||
         (node.arguments && std::ranges::any_of(node.arguments->given, limitsJumps));
}

/// From the sinks upstream: a column is used if a used column is made from it.
ByNode<ColumnUse> columnUse(const std::vector<PlanNodePtr>& nodes, const PlanningSettings& settings,
                            const std::function<void(const PlanNode&, std::vector<ColumnSet>&)>& widen = {}) {
  ByNode<ColumnUse> uses;
  const ColumnsForEdits forEdits(nodes);
  for (const PlanNodePtr& node : nodes) {
    // The rows that a source holds back are saved with its position, which must outlive any edit.
    const bool savesRows = settings.stableState && holdsRowsBack(*node);
    const bool all = !settings.forms.contains(kPruning) || forEdits.areAllGivenBy(*node) ||
                     (node->source && (settings.wholeSources || savesRows));
    ColumnUse& use = uses[node.get()];
    for (const StreamInfo& output : node->outputs) use.outputs.emplace_back(output.schema.size(), all);
  }
  for (auto node = nodes.rbegin(); node != nodes.rend(); ++node) {
    ColumnUse& use = uses[node->get()];
    if (widen) widen(**node, use.outputs);
    deriveInputUse(**node, use);
    for (std::size_t i = 0; i < use.inputs.size(); ++i) {
      const Stream& input = (*node)->inputs[i];
      unite(uses[input.node.get()].outputs[input.port], use.inputs[i]);
    }
  }
  return uses;
}

Roots withWaitsForEnds(const Roots& roots, const ByNode<ColumnUse>& uses) {
  return rebuild(roots, [&](const PlanNodePtr& node, const PlanNode& original) -> Stream {
    if (node->endHandling != EndHandling::Reads) return {node};
    PlanNode reader = *node;
    if (reader.endColumn && !uses.at(&original).outputs[0][*reader.endColumn]) {
      reader.identity += " without ends";
    } else {
      for (Stream& input : reader.inputs) {
        if (input.info.ends.open) input = Stream::of(awaitEnds(reader, input));
      }
    }
    return {std::make_shared<const PlanNode>(std::move(reader))};
  });
}

bool prunesAnything(const PhysicalPlan& plan) {
  return std::ranges::any_of(plan.nodes, [&](const PlanNodePtr& node) {
    const std::vector<ColumnSet>& outputs = plan.use.at(node.get()).outputs;
    return !outputs.empty() && std::ranges::count(outputs[0], false) > 0;
  });
}

}  // namespace

PhysicalPlan makePhysicalPlan(const Roots& logical, PlanningSettings settings,
                              const std::vector<std::size_t>& queryOfRoot) {
  if (settings.stableState) settings.optimizer = {.rewrite = false, .share = true};
  const Roots written = withHistoryGates(shareEqualSources(logical));
  const ByNode<ColumnUse> writtenUse = columnUse(nodesInOrder(written), settings);

  PhysicalPlan plan{written};
  CheckedColumns checks;
  if (settings.checksByQuery) {
    plan.roots = checks.withStandIns(written, queryOfRoot,
                                     [alone = PlanningSettings{.forms = settings.forms}](const Roots& query) {
                                       return columnUse(nodesInOrder(query), alone);
                                     });
  }
  plan.roots =
      optimize(withFusedForms(plan.roots, settings.forms, plan.firedRules), settings.optimizer, plan.firedRules);
  plan.roots = withWaitsForEnds(plan.roots, columnUse(nodesInOrder(plan.roots), settings));
  if (settings.optimizer.share) plan.roots = shareEqualSubplans(plan.roots);
  if (settings.checksByQuery) plan.roots = checks.withSourcesBack(plan.roots, plan.checked);
  plan.nodes = nodesInOrder(plan.roots);
  plan.use = columnUse(plan.nodes, settings);
  plan.fingerprint = fingerprints(plan.roots);
  // A source checks what it decodes, and which records are malformed must not depend on the optimizer.
  for (const PlanNodePtr& node : plan.nodes) {
    if (node->source) plan.use.at(node.get()) = writtenUse.at(node.get());
  }
  if (prunesAnything(plan)) plan.firedRules.emplace_back(kPruning);
  return plan;
}

void widenUse(PhysicalPlan& plan, const PlanningSettings& settings,
              const std::function<void(const PlanNode&, std::vector<ColumnSet>&)>& widen) {
  plan.use = columnUse(plan.nodes, settings, widen);
}

std::set<std::string> allForms() {
  std::set<std::string> forms = fusedForms();
  forms.insert(kPruning);
  return forms;
}

std::vector<std::string> growthWarnings(const Roots& roots) {
  std::vector<std::string> warnings;
  std::string lastPlace;
  for (const PlanNodePtr& node : nodesInOrder(roots)) {
    if (!node->growsWithoutBound) continue;
    // The parts of one written operator share its place.
    const std::string place = node->place.toString();
    if (std::exchange(lastPlace, place) == place) continue;
    warnings.push_back(fmt::format("{}: warning: the state of {} '{}' grows without bound: {}", place, node->kind,
                                   node->label, node->growthHint));
  }
  return warnings;
}

}  // namespace nostos
