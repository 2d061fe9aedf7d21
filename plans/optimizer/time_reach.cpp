// Suppose that a node's inputs are right for the starts in [a, b), and anything at all outside. A wrong row from before
// `a` matters for as long as it is valid, so after a window of an hour an aggregate is right from `a` plus an hour on.
// Such margins add up along the plan. A node that is not listed here has no bound.
#include <algorithm>

#include "nostos/text.h"
#include "nostos/timing.h"
#include "operators/catalogue/bound_arguments.h"
#include "operators/state/column_times.h"
#include "operators/windows/window_length.h"
#include "plans/optimizer/partitioning.h"

namespace nostos {
namespace {

/// What one node adds, and the longest that one of its rows is valid.
struct Margins {
  Duration back = 0;
  Duration ahead = 0;
  Duration life = kInfinity;
};

const Literal* argumentOf(const PlanNode& node, std::string_view name) {
  if (!node.arguments) return nullptr;
  const std::vector<Argument>& given = node.arguments->given;
  const auto found = std::ranges::find_if(given, [&](const Argument& each) { return sameName(each.name, name); });
  return found != given.end() ? &found->value : nullptr;
}

/// At most that of a window, with its slide.
Duration longestWindowOf(const PlanNode& node) {
  Duration longest = argumentOf(node, "timezone") != nullptr ? kDay : 0;
  for (const char* name : {"size", "slide"}) {
    const Literal* given = argumentOf(node, name);
    const WindowLength length = given != nullptr ? windowLengthOf(*given, node.inputs[0].info.unit) : WindowLength{};
    longest = shifted(longest, length.months > 0 ? length.months * 31 * kDay : length.duration);
  }
  return longest;
}

/// How far a column's value can be from its row's start.
Duration spreadOf(const Stream& stream, std::size_t column) {
  const std::optional<ColumnTime> time = timeOf(stream, column);
  const std::optional<Duration> lead = time && time->clock ? leadOverColumn(*time->clock) : std::nullopt;
  return lead ? shifted(std::abs(time->lag), std::abs(*lead)) : kInfinity;
}

/// How far apart two rows can start that agree in the node's keys.
Duration spreadOfKeys(const PlanNode& node) {
  Duration spread = kInfinity;
  for (const PartitionKey& key : node.keys) spread = std::min(spread, spreadOf(node.inputs[0], key.inputs[0]));
  return spread;
}

/// How far the frames of OVER reach, if they are all ranges of time.
Duration spreadOfFrames(const PlanNode& node) {
  const Schema& schema = node.inputs[0].info.schema;
  const Literal* order = argumentOf(node, "order_by");
  // OVER reads its partition first, and then its order.
  if (order == nullptr || order->asList().size() != 1) return kInfinity;
  const std::size_t time = node.reads[node.keys.size()].column;
  if (schema[time].type != Type::Timestamp || !isStart(timeOf(node.inputs[0], time))) return kInfinity;
  Duration spread = 0;
  for (const Literal& function : argumentOf(node, "functions")->items) {
    const std::vector<Literal> frame = function.items.size() > 3 ? function.items[3].items : std::vector<Literal>();
    if (frame.size() != 3 || !sameName(frame[0].asString(), "range")) return kInfinity;
    for (const Literal& edge : std::span(frame).subspan(1)) {
      if (sameName(edge.text.str(), "unbounded")) return kInfinity;
      spread = std::max(spread, std::abs(edge.asDuration(node.inputs[0].info.unit)));
    }
  }
  return spread;
}

/// How long before a result the row of this side can have started, by the join's own bounds on time.
Duration lagOfSide(const PlanNode& join, std::size_t side) {
  const std::size_t offset = side * join.inputs[0].info.schema.size();
  for (std::size_t column = 0; column < join.inputs[side].info.schema.size(); ++column) {
    const std::optional<ColumnTime>& time = join.times[offset + column];
    if (time && isStart(timeOf(join.inputs[side], column))) return std::abs(time->lag);
  }
  return kInfinity;
}

Margins marginsOfWindow(const PlanNode& node, Duration life) {
  const Duration longest = longestWindowOf(node);
  if (node.kind == "EACHHOP") return {shifted(life, longest), longest, longest};
  return {argumentOf(node, "slide") != nullptr ? longest : 0, argumentOf(node, "slide") != nullptr ? longest : 0,
          longest};
}

Margins marginsOf(const PlanNode& node, const std::vector<Duration>& lives, const Broadcast& whole) {
  constexpr Margins kUnbounded{kInfinity};
  const std::string& kind = node.kind;
  if (node.source) return node.outputs[0].isTable ? kUnbounded : Margins{};
  if (const std::optional<std::size_t> input = inputLookingUp(node, whole))
    return node.inputs[1 - *input].info.isTable ? Margins{.life = lives[*input]} : kUnbounded;
  if (std::ranges::any_of(node.inputs, [&](const Stream& input) { return whole.contains(input.node.get()); }) ||
      node.outputs[0].isTable)
    return kUnbounded;
  const Duration life = std::ranges::max(lives);
  if (kind == "TIMEWINDOW" || kind == "HOPWINDOW" || kind == "EACHHOP") return marginsOfWindow(node, life);
  if (kind == "BUCKET" || (kind == "SORT" && !node.written)) {
    const Duration spread = spreadOf(node.inputs[0], node.reads[0].column);
    return {spread, spread, node.outputs[0].ends.endless() ? kInfinity : 1};
  }
  if (kind == "TIMESHIFT") return {std::abs(node.timing->shift), std::abs(node.timing->shift), life};
  if (node.stateless || kind == "UNION" || kind == "DEADLINE") {
    const bool awaitsEnds = node.endHandling == EndHandling::Reads && node.inputs[0].info.ends.open;
    return {0, awaitsEnds ? life : 0, life};
  }
  if (onlySetsEnds(node)) return {};
  if (kind == "TIMEOUT") return {node.timing->deadline};
  if (kind == "AGGREGATE" && !node.readsSourceTime && argumentOf(node, "fillEmpty") == nullptr) return {life, 0, life};
  // These join the intervals of rows that follow each other.
  if (kind == "DISTINCT" || kind == "TOPK") return {life, 0, life == 1 ? 1 : kInfinity};
  if (kind == "EXISTENCE") return {life, 0, lives[0]};
  if (kind == "JOIN") {
    return {std::max(std::min(lives[0], lagOfSide(node, 0)), std::min(lives[1], lagOfSide(node, 1))), 0,
            std::ranges::min(lives)};
  }
  if (kind == "TOPROWS") return {spreadOfKeys(node), spreadOfKeys(node)};
  if (kind != "OVER" || node.times.empty()) return kUnbounded;
  const Duration spread = std::min(spreadOfKeys(node), spreadOfFrames(node));
  return {shifted(spread, node.timing->deadline), spread};
}

}  // namespace

TimeReach timeReachOf(const PlanNodePtr& root, const Broadcast& broadcast) {
  constexpr Duration kFurthest = 36'500 * kDay;
  const Broadcast whole = withAllThatFollows(broadcast, root);
  if (whole.contains(root.get())) return {.obstacle = root.get()};
  ByNode<Margins> known;
  for (const PlanNodePtr& node : nodesInOrder({root})) {
    if (whole.contains(node.get())) continue;
    Margins before;
    std::vector<Duration> lives;
    for (const Stream& input : node->inputs) {
      const Margins& margins = known[input.node.get()];
      before = {std::max(before.back, margins.back), std::max(before.ahead, margins.ahead)};
      lives.push_back(margins.life);
    }
    const Margins own = marginsOf(*node, lives, whole);
    if (own.back > kFurthest - before.back || own.ahead > kFurthest - before.ahead) return {.obstacle = node.get()};
    known[node.get()] = {before.back + own.back, before.ahead + own.ahead, own.life};
  }
  return {known.at(root.get()).back, known.at(root.get()).ahead};
}

}  // namespace nostos
