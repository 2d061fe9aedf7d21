#include "plans/physical/fused_forms.h"

#include <fmt/format.h>

#include <algorithm>
#include <array>

#include "nostos/text.h"
#include "nostos/timing.h"
#include "operators/aggregates/fused_aggregates.h"
#include "operators/catalogue/bound_arguments.h"
#include "operators/combining/join_forms.h"
#include "operators/expressions/expression.h"
#include "operators/relational/over_plan.h"
#include "operators/rows/building_blocks.h"
#include "operators/state/exchange.h"
#include "plans/physical/traced_values.h"

namespace nostos {
namespace {

using Columns = std::vector<std::size_t>;

bool haveSameMembers(const Columns& a, const Columns& b) {
  return std::set(a.begin(), a.end()) == std::set(b.begin(), b.end());
}

bool canQueue(const AggregatePlan& plan) {
  return std::ranges::all_of(plan.aggregations,
                             [](const Aggregation& each) { return each.make()->queued() != nullptr; });
}

/// The same aggregate over the stream that its input is projected from, if its groups are plain columns there.
std::optional<std::pair<AggregatePlan, Stream>> tracedPlan(AggregatePlan plan, const Stream& input,
                                                           bool throughBounds) {
  std::vector<ExpressionPtr> values = columnKeys(plan.input, plan.groupBy);
  for (const Aggregation& each : plan.aggregations)
    values.insert(values.end(), each.arguments.begin(), each.arguments.end());
  const TracedValues traced = TracedValues::of(values, input, throughBounds);
  auto value = traced.values.begin();
  for (std::size_t& column : plan.groupBy) {
    if (!isColumn(*value)) return std::nullopt;
    column = (*value++)->column;
  }
  for (Aggregation& each : plan.aggregations) {
    for (ExpressionPtr& argument : each.arguments) {
      argument = *value++;
      if (std::ranges::any_of(columnsOf(*argument), [](std::size_t at) { return at >= TracedValues::kStart; }))
        return std::nullopt;
    }
  }
  plan.input = traced.stream.info.schema;
  return std::pair(std::move(plan), traced.stream);
}

/// The aggregate's node for another plan on another input. `taken` says what else it has taken over.
PlanNode onOtherInput(PlanNode node, const AggregatePlan& plan, const Stream& input, const std::string& taken) {
  node.inputs = {input};
  node.outputs[0].schema = plan.output;
  node.detail += ", " + taken;
  node.reads.clear();
  node.readsColumns(0, plan.groupBy);
  node.keys.clear();
  node.filterTargets.clear();
  node.fit.reset();
  node.lineage.emplace(plan.output.size());
  for (std::size_t i = 0; i < plan.groupBy.size(); ++i) {
    node.keys.push_back({{plan.groupBy[i]}, {i}});
    // A Double key stands for both zeros.
    node.filterTargets.emplace_back(plan.output[i].type == Type::Double ? 0 : 1, InputColumn{0, plan.groupBy[i]});
  }
  for (std::size_t i = 0; i < plan.aggregations.size(); ++i) {
    for (const ExpressionPtr& argument : plan.aggregations[i].arguments) {
      node.identity += expressionIdentity(*argument);
      for (const std::size_t column : columnsOf(*argument))
        (*node.lineage)[plan.groupBy.size() + i].push_back({0, column});
    }
  }
  return node;
}

std::optional<PlanNode> overLastRows(const PlanNode& aggregate, const AggregatePlan& written) {
  const auto traced = tracedPlan(written, aggregate.inputs[0], false);
  if (!traced || traced->second.node->kind != "ELEMENTWINDOW" || !canQueue(written)) return std::nullopt;
  const AggregatePlan& plan = traced->first;
  const PlanNode& window = *traced->second.node;
  Columns partition;
  for (const InputColumn& read : window.reads) partition.push_back(read.column);
  const auto rows = static_cast<std::size_t>(window.timing->rowsUntilEnd);
  if (rows == 0 || rows > INT32_MAX || !haveSameMembers(partition, plan.groupBy)) return std::nullopt;
  PlanNode node = onOtherInput(aggregate, plan, window.inputs[0], fmt::format("over the last {} rows", rows));
  node.identity += fmt::format(" rows {}", rows);
  node.form = "queue";
  node.growthHint = window.growthHint;
  node.makeOperator = [plan, rows](const ColumnUse& use) { return makeQueueAggregate(plan, rows, use); };
  return node;
}

/// Where many rows end together, the general form merges them into one pane, which a queue would not.
std::optional<PlanNode> overSlidingTime(const PlanNode& aggregate, const AggregatePlan& plan) {
  const PlanNode* window = aggregate.inputs[0].node.get();
  while (window->projection || window->selection) window = window->inputs[0].node.get();
  const auto isStep = [](const Argument& given) {
    return sameName(given.name, "slide") || sameName(given.name, "advance");
  };
  if (window->kind != "TIMEWINDOW" || !window->arguments || std::ranges::any_of(window->arguments->given, isStep) ||
      plan.ends.order != EndShape::Order::Ascending || !canQueue(plan)) {
    return std::nullopt;
  }
  PlanNode node = aggregate;
  node.form = "queue";
  node.makeOperator = [plan](const ColumnUse& use) { return makeQueueAggregate(plan, 0, use); };
  return node;
}

std::optional<PlanNode> overSessions(const PlanNode& aggregate, const AggregatePlan& written) {
  auto traced = tracedPlan(written, aggregate.inputs[0], true);
  const auto* window = traced ? traced->second.node->makeOperator.target<SessionWindowMaker>() : nullptr;
  if (window == nullptr || traced->second.node->inputs[0].info.isTable) return std::nullopt;
  const SessionRule& rule = window->rule;
  AggregatePlan& plan = traced->first;
  const Columns groups = std::exchange(plan.groupBy, {});
  plan.output.clear();
  for (std::size_t i = 0; i < groups.size(); ++i) {
    if (groups[i] >= TracedValues::kStart) continue;
    // Sessions that begin together would be ordered by their ends first.
    if (std::count(groups.begin(), groups.begin() + i, TracedValues::kEnd) > 0) return std::nullopt;
    plan.groupBy.push_back(groups[i]);
    plan.output.push_back(written.output[i]);
  }
  // A session that is cut short overlaps the next, and only its start keeps them apart.
  const bool mayOverlap = rule.maxDuration != 0 && std::ranges::count(groups, TracedValues::kStart) == 0;
  if (mayOverlap || !haveSameMembers(rule.partition, plan.groupBy)) return std::nullopt;
  plan.output.insert(plan.output.end(), written.output.begin() + groups.size(), written.output.end());
  const std::size_t bounds = plan.output.size();
  plan.output.insert(plan.output.end(), {{"start", Type::Timestamp}, {"end", Type::Timestamp}});

  PlanNode node =
      onOtherInput(aggregate, plan, traced->second.node->inputs[0], "over sessions of " + traced->second.node->detail);
  node.identity += fmt::format(" sessions {} {}", rule.threshold, rule.maxDuration);
  node.outputs[0].ends = {EndShape::Order::Any, true};
  node.timing = share(Timing{.waits = Timing::Waits::ForInstant, .lag = rule.threshold - 1});
  node.growthHint = traced->second.node->growthHint;
  setSplitForm(node, "sessions", [plan, rule](const ColumnUse& use) {
    KeySplit split = splitByGroups(plan, use, std::bind_front(makeSessionAggregate, plan, rule));
    split.lagsByKey = true;
    split.fewestThreads = kThreadsForCheapRows;
    return split;
  });

  std::vector<ExpressionPtr> columns;
  for (std::size_t i = 0, next = 0; i < written.output.size(); ++i) {
    const bool isBound = i < groups.size() && groups[i] >= TracedValues::kStart;
    columns.push_back(
        columnExpression(isBound ? bounds + (groups[i] - TracedValues::kStart) : next++, written.output[i].type));
  }
  return asProjection(partOf(aggregate, "MAP", Stream::of(std::move(node))), columns, written.output);
}

bool isAlwaysNull(const Expression& value) {
  if (value.kind == Expression::Kind::Constant) return value.constant == Value();
  if (value.function == "eif") {
    const Expression& condition = *value.arguments[0];
    return condition.kind == Expression::Kind::Constant && condition.constant == Value(false) &&
           isAlwaysNull(*value.arguments[2]);
  }
  return value.function.starts_with("to") && value.arguments.size() == 1 && isAlwaysNull(*value.arguments[0]);
}

/// The column that an argument is, or converts.
std::optional<std::size_t> columnBehind(const Expression& argument) {
  if (argument.kind == Expression::Kind::Column) return argument.column;
  const bool converts = argument.function.starts_with("to") && argument.arguments.size() == 1;
  return converts ? columnBehind(*argument.arguments[0]) : std::nullopt;
}

/// SQL gives each aggregate with DISTINCT a branch of a UNION, in which the other aggregates' columns are null.
struct Branches {
  static std::optional<Branches> of(const Stream& input, const Columns& groupBy) {
    Branches found;
    found.columns.resize(input.info.schema.size());
    found.owners.resize(found.columns.size());
    for (const Stream& branch : input.node->kind == "UNION" ? input.node->inputs : std::vector{input}) {
      const bool isDistinct = branch.node->kind == "DISTINCT";
      if (!isDistinct && std::exchange(found.seesAllRows, true)) return std::nullopt;
      const Stream& rows = isDistinct ? branch.node->inputs[0] : branch;
      if (!found.add(TracedValues::of(allColumns(rows.info.schema), rows), isDistinct, groupBy)) return std::nullopt;
    }
    const bool isWhole = !found.sets.empty() && std::ranges::count(found.columns, nullptr) == 0;
    if (!isWhole || found.base.info.ends.order != EndShape::Order::Tumbling || found.base.info.ends.open)
      return std::nullopt;
    return found;
  }

  bool add(const TracedValues& branch, bool isDistinct, const Columns& groupBy) {
    if (base.node && (base.node != branch.stream.node || base.port != branch.stream.port)) return false;
    base = branch.stream;
    if (isDistinct) sets.emplace_back();
    for (std::size_t i = 0; i < columns.size(); ++i) {
      const ExpressionPtr& value = branch.values[i];
      const bool isGroup = std::ranges::count(groupBy, i) > 0;
      if (!isGroup && isAlwaysNull(*value)) continue;
      if (columns[i] && (!isGroup || expressionIdentity(*columns[i]) != expressionIdentity(*value))) return false;
      columns[i] = value;
      owners[i] = isGroup ? Owner::Group : isDistinct ? Owner::Set : Owner::AllRows;
      if (owners[i] == Owner::Set) sets.back().push_back(i);
    }
    return !isDistinct || !sets.back().empty();
  }

  enum class Owner : std::uint8_t { Group, Set, AllRows };

  Stream base;
  /// Each column over `base`, from the one branch that fills it.
  std::vector<ExpressionPtr> columns;
  std::vector<Owner> owners;
  std::vector<DistinctColumns> sets;
  bool seesAllRows = false;
};

std::optional<PlanNode> overDistinctValues(const PlanNode& aggregate, const AggregatePlan& plan) {
  static const std::set<std::string> kOrderless{"count", "sum", "avg", "min", "max"};
  const std::optional<Branches> branches = Branches::of(aggregate.inputs[0], plan.groupBy);
  if (!branches) return std::nullopt;
  for (const Aggregation& each : plan.aggregations) {
    if (each.arguments.empty()) return std::nullopt;
    for (const ExpressionPtr& argument : each.arguments) {
      const std::optional<std::size_t> column = columnBehind(*argument);
      if (!column || branches->owners[*column] == Branches::Owner::Group) return std::nullopt;
      if (branches->owners[*column] == Branches::Owner::Set && !kOrderless.contains(each.function)) return std::nullopt;
    }
  }
  const Stream values =
      Stream::of(asProjection(partOf(aggregate, "MAP", branches->base), branches->columns, plan.input));
  PlanNode node = onOtherInput(aggregate, plan, values, "over sets of values");
  for (const DistinctColumns& set : branches->sets) {
    node.readsColumns(0, set);
    node.identity += fmt::format(" distinct {}", fmt::join(set, ","));
  }
  node.identity += branches->seesAllRows ? " and all rows" : "";
  setSplitForm(node, "value-sets", [plan, sets = branches->sets, all = branches->seesAllRows](const ColumnUse& use) {
    return splitByGroups(plan, use, std::bind_front(makeDistinctAggregate, plan, sets, all));
  });
  return node;
}

template <std::optional<PlanNode> (*Fit)(const PlanNode&, const AggregatePlan&)>
std::optional<PlanNode> ofAggregate(const PlanNode& node) {
  const auto* maker = node.makeOperator.target<AggregateMaker>();
  // A fitted line would show another order of merging in far more than its last digit.
  if (maker == nullptr || maker->plan.ends.order == EndShape::Order::Tumbling || node.kind == "REGRESSION")
    return std::nullopt;
  return Fit(node, maker->plan);
}

struct Form {
  const char* name;
  std::optional<PlanNode> (*fit)(const PlanNode& node);
};

constexpr std::array<Form, 6> kForms{{{"aggregate-last-rows", ofAggregate<overLastRows>},
                                      {"aggregate-in-a-queue", ofAggregate<overSlidingTime>},
                                      {"aggregate-sessions", ofAggregate<overSessions>},
                                      {"aggregate-value-sets", ofAggregate<overDistinctValues>},
                                      {"join-in-queues", joinInQueues},
                                      {"over-as-totals", overAsTotals}}};

}  // namespace

std::set<std::string> fusedForms() {
  std::set<std::string> names;
  for (const Form& form : kForms) names.insert(form.name);
  return names;
}

Roots withFusedForms(const Roots& roots, const std::set<std::string>& allowed, std::vector<std::string>& fired) {
  return rebuild(roots, [&](const PlanNodePtr& node, const PlanNode& /*original*/) -> Stream {
    for (const Form& form : kForms) {
      std::optional<PlanNode> fused = allowed.contains(form.name) ? form.fit(*node) : std::nullopt;
      if (!fused) continue;
      if (std::ranges::count(fired, form.name) == 0) fired.emplace_back(form.name);
      return Stream::of(std::move(*fused));
    }
    return {node};
  });
}

}  // namespace nostos
