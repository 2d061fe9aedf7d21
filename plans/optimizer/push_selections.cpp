#include <algorithm>
#include <unordered_map>
#include <unordered_set>

#include "nostos/query.h"
#include "operators/expressions/expression.h"
#include "operators/rows/building_blocks.h"
#include "plans/optimizer/rules.h"

namespace nostos {
namespace {

using Terms = std::vector<ExpressionPtr>;

/// The columns of a node's inputs that stand for one of its output columns in a filter.
std::vector<InputColumn> targetsOf(const PlanNode& node, std::size_t column) {
  if (node.selection) return {{0, column}};
  if (!node.projection)
    return column < node.filterTargets.size() ? node.filterTargets[column] : std::vector<InputColumn>();
  const Expression& source = *(*node.projection)[column];
  if (source.kind != Expression::Kind::Column) return {};
  return {{0, source.column}};
}

/// Adds the term to the inputs that it can move to, and says whether it could.
bool moveToInputs(const PlanNode& node, const ExpressionPtr& term, std::vector<Terms>& byInput) {
  const std::vector<std::size_t> columns = columnsOf(*term);
  const std::vector<InputColumn> first = columns.empty() ? std::vector<InputColumn>() : targetsOf(node, columns[0]);
  const auto goesWithFirst = [&](std::size_t column) {
    return std::ranges::equal(targetsOf(node, column), first, {}, &InputColumn::input, &InputColumn::input);
  };
  if (first.empty() || !std::ranges::all_of(columns, goesWithFirst)) return false;
  for (std::size_t i = 0; i < first.size(); ++i) {
    byInput[first[i].input].push_back(substituteColumns(term, [&](const Expression& column) {
      return columnExpression(targetsOf(node, column.column)[i].column, column.type);
    }));
  }
  return true;
}

class SelectionPusher {
 public:
  SelectionPusher(const Roots& roots, bool sparesLiveState) : sparesLiveState_(sparesLiveState) {
    for (const PlanNodePtr& node : nodesInOrder(roots)) {
      for (const Stream& input : node->inputs) ++readers_[input.node.get()];
    }
  }

  Stream operator()(const PlanNodePtr& node, const PlanNode& original) {
    Stream result{node};
    if (node->selection && isPassable(node->inputs[0].node)) {
      Terms terms = conjunctsOf(node->selection);
      std::vector<Terms> byInput(node->inputs[0].node->inputs.size());
      const auto moves = [&](const ExpressionPtr& term) { return moveToInputs(*node->inputs[0].node, term, byInput); };
      if (std::ranges::any_of(terms, moves)) result = filtered(*node, node->inputs[0], std::move(terms), 0);
    }
    // Inputs come first, which keeps the recursion shallow.
    if (sparesLiveState_) isFedLive(result.node);
    if (readers_[&original] > 1) shared_.insert(result.node);
    return result;
  }

 private:
  /// Far enough for any written plan, and it keeps the cost of a very long chain linear.
  static constexpr int kFurthest = 32;

  bool isPassable(const PlanNodePtr& node) {
    return !shared_.contains(node) && (!sparesLiveState_ || node->stateless || !isFedLive(node));
  }

  bool isFedLive(const PlanNodePtr& node) {
    if (const auto known = fedLive_.find(node); known != fedLive_.end()) return known->second;
    const bool isLive = isLiveSource(*node) ||
                        std::ranges::any_of(node->inputs, [&](const Stream& input) { return isFedLive(input.node); });
    return fedLive_[node] = isLive;
  }

  Stream filtered(const PlanNode& selection, Stream stream, Terms terms, int distance) {
    if (terms.empty()) return stream;
    const PlanNodePtr node = stream.node;
    if (isPassable(node) && distance < kFurthest) {
      std::vector<Terms> byInput(node->inputs.size());
      if (node->selection) {
        const Terms earlier = conjunctsOf(node->selection);
        terms.insert(terms.begin(), earlier.begin(), earlier.end());
        return filtered(selection, node->inputs[0], std::move(terms), distance + 1);
      }
      if (std::erase_if(terms, [&](const ExpressionPtr& term) { return moveToInputs(*node, term, byInput); }) > 0) {
        PlanNode copy = *node;
        for (std::size_t i = 0; i < byInput.size(); ++i) {
          const Stream input = filtered(selection, copy.inputs[i], std::move(byInput[i]), distance + 1);
          copy.inputs[i].node = input.node;
          copy.inputs[i].port = input.port;
        }
        stream.node = std::make_shared<const PlanNode>(std::move(copy));
      }
    }
    return terms.empty() ? stream : Stream::of(asSelection(partOf(selection, "SELECT", stream), conjunctionOf(terms)));
  }

  bool sparesLiveState_;
  std::unordered_map<PlanNodePtr, bool> fedLive_;
  ByNode<std::size_t> readers_;
  /// Nodes of the new plan that have several readers.
  std::unordered_set<PlanNodePtr> shared_;
};

}  // namespace

Roots pushSelections(const Roots& roots) { return rebuild(roots, SelectionPusher(roots, false)); }

Roots pushSelectionsUpToLiveState(const Roots& roots) { return rebuild(roots, SelectionPusher(roots, true)); }

}  // namespace nostos
