#include "plans/engine/planned_nodes.h"

#include <fmt/format.h>

#include <algorithm>

#include "connectors/endpoints.h"
#include "plans/optimizer/state_keys.h"

namespace nostos {
namespace {

std::string titleOf(const PlanNode& node) {
  if (node.stateless) return {};
  return fmt::format("{} ({})", node.source ? node.source->name() : node.label, node.kind);
}

std::string positionKey(const PlanNode& source) {
  return source.endpoint.empty() ? fingerprintOf(source, "") : digest(source.endpoint);
}

/// A position outlives an edit of the columns, but state that was built on them does not.
std::string rowsKey(const PlanNode& source) {
  std::string text = positionKey(source);
  for (const Field& field : source.outputs[0].schema) text += fmt::format("\n{} {}", field.name, typeName(field.type));
  return digest(text);
}

std::string columnsText(const std::vector<ColumnSet>& ports) {
  std::string text;
  for (const ColumnSet& port : ports) {
    for (const bool isUsed : port) text += isUsed ? '1' : '0';
  }
  return text;
}

void keepSavedColumns(PhysicalPlan& plan, const PlanningSettings& settings, const ByNode<std::string>& keys,
                      const Checkpoint& resumed) {
  std::multimap<std::string_view, std::string_view> saved;
  for (const SavedNode& node : resumed.nodes) saved.emplace(node.identity.key, node.identity.columns);
  widenUse(plan, settings, [&](const PlanNode& node, std::vector<ColumnSet>& ports) {
    const std::string wanted = columnsText(ports);
    const auto [first, last] = saved.equal_range(keys.at(&node));
    const auto isExact = [&](const auto& entry) { return entry.second == wanted; };
    const auto wider = std::find_if(
        first, last, [&](const auto& entry) { return std::ranges::equal(entry.second, wanted, std::greater_equal()); });
    if (wider == last || std::any_of(first, last, isExact)) return;
    std::size_t at = 0;
    for (ColumnSet& port : ports) {
      for (auto&& isUsed : port) isUsed = wider->second[at++] == '1';
    }
  });
}

bool givesTable(const PlanNode& node) { return !node.outputs.empty() && node.outputs[0].isTable; }

}  // namespace

NodeIdentity identityOfSink(const PlanNode& sink) {
  std::string columns = sink.endHandling == EndHandling::Reads ? "intervals" : "";
  for (const Stream& input : sink.inputs) {
    for (const Field& field : input.info.schema) columns += fmt::format(" {} {}", field.name, typeName(field.type));
  }
  const std::string spelling = fingerprintOf(sink, columns);
  return {sink.endpoint.empty() ? spelling : digest(sink.endpoint + '\n' + columns), spelling, titleOf(sink),
          sink.form};
}

PlannedNodes::PlannedNodes(const Roots& logical, const PlanningSettings& settings, const Checkpoint* resumed,
                           const std::vector<std::size_t>& queryOfRoot) {
  PhysicalPlan plan = makePhysicalPlan(logical, settings, queryOfRoot);
  std::ranges::stable_partition(plan.nodes, [](const PlanNodePtr& node) { return !node->sink; });
  const ByNode<std::string> keys = stateKeys(plan.roots, rowsKey);
  if (resumed != nullptr) keepSavedColumns(plan, settings, keys, *resumed);
  ByNode<std::size_t> positions;
  for (const PlanNodePtr& node : plan.nodes) {
    const std::string& fingerprint = plan.fingerprint.at(node.get());
    NodeIdentity identity{node->source ? positionKey(*node) : keys.at(node.get()), fingerprint, titleOf(*node),
                          node->form};
    if (node->makeOperator && (!node->stateless || node->inputs.size() > 1))
      identity.columns = columnsText(plan.use.at(node.get()).outputs);
    // A node that only renames has the key of its input, whose state is not for it.
    if (node->makeOperator && onlyRenames(*node)) identity.key += " renamed";
    // A sink of several inputs holds their waiting rows, so like an operator it depends on all that is upstream.
    if (node->sink && node->inputs.size() == 1) identity = identityOfSink(*node);
    std::vector<std::size_t> inputs;
    inputs.reserve(node->inputs.size());
    for (const Stream& input : node->inputs) inputs.push_back(positions.at(input.node.get()));
    positions[node.get()] = nodes.size();
    nodes.push_back(
        {node, std::move(inputs), plan.use.at(node.get()), fingerprint, std::move(identity), plan.checked[node.get()]});
    nodes.back().checked.resize(node->inputs.size());
    for (const PlanNodePtr& before : node->sink ? nodesInOrder({node}) : Roots()) {
      if (before->makeOperator && (!before->stateless || before->inputs.size() > 1))
        nodes.back().upstream.emplace(before->label, keys.at(before.get()));
    }
  }
  for (const PlanNodePtr& root : plan.roots) roots.push_back(positions.at(root.get()));
}

bool PlannedNodes::inputsContinue(const PlannedNode& node) const {
  return std::ranges::all_of(node.inputs, [&](std::size_t input) { return nodes[input].continues; });
}

void PlannedNodes::readTablesAgain() {
  std::vector<bool> hasPassed;
  std::vector<bool> isLive;
  for (const PlannedNode& each : nodes) {
    const auto anyInput = [&](const std::vector<bool>& marks) {
      return std::ranges::any_of(each.inputs, [&](std::size_t input) { return marks[input]; });
    };
    hasPassed.push_back(each.continues || anyInput(hasPassed));
    isLive.push_back(each.node->source ? each.node->source->isLive() : anyInput(isLive));
  }

  std::vector<PlannedNode> ordered;
  std::map<std::size_t, std::size_t> copies;
  const std::function<std::size_t(std::size_t)> copyOf = [&](std::size_t original) {
    if (copies.contains(original)) return copies.at(original);
    const PlannedNode& from = nodes[original];
    PlannedNode copy{from.node, from.inputs, from.use, from.fingerprint, from.identity, from.checked};
    copy.identity.form = from.node->form;
    std::ranges::transform(copy.inputs, copy.inputs.begin(), copyOf);
    ordered.push_back(std::move(copy));
    return copies[original] = ordered.size() - 1;
  };
  std::vector<std::size_t> moved;
  for (PlannedNode each : nodes) {
    const bool looksUpAfresh =
        each.node->makeOperator && !each.running && each.saved == nullptr && !givesTable(*each.node);
    for (std::size_t port = 0; port < each.inputs.size(); ++port) {
      std::size_t& input = each.inputs[port];
      const bool isMissed = looksUpAfresh && each.node->inputs[port].info.isTable && hasPassed[input] && !isLive[input];
      input = isMissed ? copyOf(input) : moved[input];
    }
    moved.push_back(ordered.size());
    ordered.push_back(std::move(each));
  }
  nodes = std::move(ordered);
  for (std::size_t& root : roots) root = moved[root];
}

std::vector<bool> PlannedNodes::neededBy(const std::vector<std::size_t>& readers) const {
  std::vector<bool> needed(nodes.size());
  for (const std::size_t reader : readers) needed[reader] = true;
  for (std::size_t index = nodes.size(); index-- > 0;) {
    if (!needed[index] || nodes[index].running) continue;
    for (const std::size_t input : nodes[index].inputs) needed[input] = true;
  }
  return needed;
}

std::vector<bool> PlannedNodes::exhausted(const std::function<bool(std::size_t source)>& hasEnded) const {
  std::vector<bool> marks;
  for (const PlannedNode& each : nodes) {
    const auto isTable = [&](std::size_t input) { return givesTable(*nodes[input].node); };
    const bool onlyTables = std::ranges::all_of(each.inputs, isTable);
    const auto isQuiet = [&](std::size_t input) { return marks[input] || (isTable(input) && !onlyTables); };
    marks.push_back(each.node->source ? hasEnded(marks.size()) : std::ranges::all_of(each.inputs, isQuiet));
  }
  return marks;
}

}  // namespace nostos
