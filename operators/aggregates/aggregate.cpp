// The logical AGGREGATE and REGRESSION: reads their parameters and picks a physical form.
#include <fmt/format.h>

#include <algorithm>

#include "nostos/text.h"
#include "nostos/timing.h"
#include "operators/aggregates/aggregate_call.h"
#include "operators/aggregates/aggregates.h"
#include "operators/catalogue/builtins.h"
#include "operators/expressions/expression.h"
#include "operators/rows/building_blocks.h"
#include "operators/state/column_times.h"
#include "operators/state/exchange.h"
#include "operators/windows/window_grid.h"

namespace nostos {
namespace {

class AggregateBinder {
 public:
  explicit AggregateBinder(const Call& call)
      : call_(call),
        node_(call.node()),
        plan_{.input = call.input().schema, .groupBy = call.columns("group_by"), .ends = call.input().ends} {
    node_.lineage.emplace();
    node_.readsColumns(0, plan_.groupBy);
    for (const std::size_t column : plan_.groupBy) {
      node_.keys.push_back({{column}, {plan_.output.size()}});
      plan_.output.push_back(plan_.input[column]);
      node_.lineage->emplace_back();
    }
    if (const Literal* fill = call.find("fillEmpty")) {
      requireTumbling(*fill, "fillEmpty");
      plan_.lingers = call.positiveDuration("fillEmpty");
    }
    plan_.evenIfEmpty = call.flag("evenIfEmpty", false);
    if (plan_.evenIfEmpty && !(isTumbling() && call.input().isTable && plan_.groupBy.empty())) {
      call.get("evenIfEmpty").fail("evenIfEmpty needs no group_by, and as its input a BUCKET without a column");
    }
  }

  void add(const Literal& function, const std::vector<Literal>& columns, const std::string& name) {
    const Merging merging = isTumbling()           ? Merging::Tumbling
                            : leavesInOrder(plan_) ? Merging::InOrder
                                                   : Merging::AnyOrder;
    AggregateCall bound = bindAggregateCall(call_, function, columns, merging);
    if (bound.isTimeWeighted) carryValuesOn(function);
    keepsValues_ = keepsValues_ || bound.keepsValues;
    std::vector<InputColumn>& lineage = node_.lineage->emplace_back();
    for (const ExpressionPtr& argument : bound.aggregation.arguments) {
      for (const std::size_t column : columnsOf(*argument)) lineage.push_back({0, column});
      node_.identity += expressionIdentity(*argument);
    }
    bound.result.name = name;
    plan_.aggregations.push_back(std::move(bound.aggregation));
    plan_.output.push_back(std::move(bound.result));
  }

  PlanNode finish() {
    StreamInfo& result = node_.outputs[0];
    for (Field& field : plan_.output) field.isEventTime = false;
    result.schema = plan_.output;
    const bool tumbling = isTumbling();
    if (!tumbling) result.ends = {EndShape::Order::Ascending, true};
    for (std::size_t i = 0; i < plan_.groupBy.size(); ++i) {
      if (!tumbling) result.ends.partition.push_back(i);
      if (tumbling && plan_.lingers == 0) node_.times.push_back(timeOf(call_.inputs[0], plan_.groupBy[i]));
      // A Double key stands for both zeros, and what lingers without limit depends on the other groups' rows.
      const bool commutes = plan_.output[i].type != Type::Double && plan_.lingers != kInfinity;
      node_.filterTargets.push_back(commutes ? std::vector<InputColumn>{{0, plan_.groupBy[i]}}
                                             : std::vector<InputColumn>());
    }
    node_.form = tumbling ? "tumbling" : leavesInOrder(plan_) ? "two-stacks" : "pane-tree";
    node_.timing = share(Timing{.waits = Timing::Waits::ForInstant});
    node_.endHandling = EndHandling::Consumes;
    node_.readsSourceTime = plan_.lingers == kInfinity;
    const bool endless = plan_.ends.endless();
    node_.growsWithoutBound = endless && keepsValues_ && !call_.input().isTable;
    node_.growthHint = endless ? "its input has no window, so nothing ever leaves it; put a TIMEWINDOW before it"
                               : "use a shorter window or fewer groups";
    node_.makeOperator = AggregateMaker{plan_};
    return node_;
  }

 private:
  bool isTumbling() const { return plan_.ends.order == EndShape::Order::Tumbling; }

  void requireTumbling(const Literal& at, std::string_view what) const {
    if (!isTumbling()) at.fail(fmt::format("{} needs a tumbling window: one whose slide equals its size", what));
  }

  void carryValuesOn(const Literal& function) {
    requireTumbling(function, kTimeWeightedMean);
    const Window first = plan_.ends.grid->firstEndingAfter(0);
    if (plan_.ends.grid->firstEndingAfter(first.end).start != first.end)
      function.fail("TIMEAVG needs windows without gaps between them");
    if (plan_.lingers == 0) plan_.lingers = kInfinity;
  }

  const Call& call_;
  PlanNode node_;
  AggregatePlan plan_;
  bool keepsValues_ = false;
};

PlanNode bindAggregate(const Call& call) {
  AggregateBinder binder(call);
  const Literal& list = call.get("aggregations");
  const bool isSingle = !list.items.empty() && list.items[0].kind == Literal::Kind::String;
  const std::vector<Literal> entries = isSingle ? std::vector{list} : list.asList();
  for (const Literal& entry : entries) {
    if (entry.items.size() != 3 && entry.items.size() != 4) {
      entry.fail(
          "expected [function, column, name] or [function, column, name, type], such as ['AVG', 'temp', 'mean']");
    }
    binder.add(entry.items[0], entry.items[1].asList(), entry.items[2].asName());
  }
  PlanNode node = binder.finish();
  if (node.outputs[0].schema.empty()) list.fail("give at least one aggregation");

  std::vector<Type> types;
  for (const Field& field : node.outputs[0].schema) types.push_back(field.type);
  for (std::size_t i = 0; i < entries.size(); ++i) {
    if (entries[i].items.size() < 4) continue;
    const Literal& name = entries[i].items[3];
    const std::optional<Type> type = typeNamed(name.asString());
    if (!type)
      name.fail(unknownName("type", name.asString(), {"Boolean", "Integer", "Long", "Double", "String", "Timestamp"}));
    types[types.size() - entries.size() + i] = *type;
    // The conversion is a node of its own.
    name.asName();
  }
  return *withTypes(node, Stream::of(node), types).node;
}

PlanNode bindRegression(const Call& call) {
  AggregateBinder binder(call);
  for (const char* name : {"slope", "intercept"}) {
    binder.add({Literal::Kind::String, call.place, Text(name, call.place)}, {call.get("x"), call.get("y")}, name);
  }
  PlanNode node = binder.finish();
  const ExpressionPtr x = aggregateArgument(call, call.get("x"));
  const ExpressionPtr y = aggregateArgument(call, call.get("y"));
  if (x->kind == Expression::Kind::Column && y->kind == Expression::Kind::Column) {
    node.fit = {x->column, y->column, call.columns("group_by")};
  }
  return node;
}

}  // namespace

KeySplit splitByGroups(const AggregatePlan& plan, const ColumnUse& use,
                       std::function<std::unique_ptr<Operator>(const ColumnSet&)> make) {
  return {.keys = {columnKeys(plan.input, plan.groupBy)},
          .used = use.inputs,
          .orderColumns = plan.groupBy.size(),
          .make = [make = std::move(make), groups = plan.groupBy.size(), used = use.outputs[0]](bool asPart) {
            ColumnSet given = used;
            if (asPart) std::fill_n(given.begin(), groups, true);
            return make(given);
          }};
}

std::unique_ptr<Operator> AggregateMaker::operator()(const ColumnUse& use) const {
  const bool tumbling = plan.ends.order == EndShape::Order::Tumbling;
  KeySplit split =
      splitByGroups(plan, use, std::bind_front(tumbling ? makeTumblingAggregate : makeSlidingAggregate, plan));
  if (plan.lingers == kInfinity) return split.make(false);
  if (tumbling) split.fewestThreads = kThreadsForCheapRows;
  split.emptiesAtEachInstant = tumbling && plan.lingers == 0 && !plan.ends.open;
  // A part gives all its rows at once, and one gap in the input can make any number of empty windows.
  if (plan.lingers != 0) split.fewestThreads = KeySplit::kNever;
  return exchangeByKey(std::move(split));
}

void addAggregates(Catalogue& catalogue) {
  addAggregateFunctions(catalogue);
  addMomentFunctions(catalogue);
  addSeriesFunctions(catalogue);
  addCountingFunctions(catalogue);
  addArgumentFunctions(catalogue);
  catalogue.add(AggregateSpec{"MEDIAN", "The same as P50."});
  catalogue.add(
      AggregateSpec{"P99", "A percentile, by linear interpolation. Any from P0 to P100 works, such as P99.9."});
  catalogue.add(
      AggregateSpec{std::string(kTimeWeightedMean),
                    "Over a tumbling window, the time-weighted mean of a signal that keeps each value until "
                    "the next. A Boolean gives the share of the time that it was true. The last value carries "
                    "on through windows without rows, which are reported up to the end of input or for "
                    "`fillEmpty`. Takes 'value', or ['time', 'value'] to name the time column.",
                    2});
  const ParameterSpec groupBy{"group_by", "columns",
                              "One result for each group. Ties come in ascending group order, null first."};
  catalogue.add(OperatorSpec{
      .name = "AGGREGATE",
      .family = "Aggregates",
      .help =
          "The group columns, then the aggregates: one row for each stretch between neighbouring starts and ends of "
          "the group's rows in which a row is valid. Functions skip nulls.",
      .example =
          "means = AGGREGATE({aggregations=[['AVG', 'temp', 'mean'], ['COUNT', '*', 'n']], group_by=['machine']},\n"
          "                  TIMEWINDOW({size=[1, 'MINUTES'], slide=[1, 'MINUTES']}, plant))",
      .parameters =
          {{"aggregations", "list",
            "Each is [function, column, name], with a type to convert the result to as an optional fourth. "
            "The column may be an expression.",
            true},
           groupBy,
           {"fillEmpty", "duration",
            "Over a tumbling window, also report a group's empty windows, with a count of 0: those that begin "
            "less than this after the end of its last window with rows."},
           {"evenIfEmpty", "Boolean", "Over a BUCKET without a column, give a row even if there is no input."}},
      .bind = bindAggregate});
  catalogue.add(OperatorSpec{
      .name = "REGRESSION",
      .family = "Aggregates",
      .help = "As AGGREGATE, with the least-squares `slope` and `intercept` (at x = 0), null until two x differ.",
      .example = "trend = REGRESSION({x='ts', y='temp'}, TIMEWINDOW({size=[1, 'HOURS']}, plant))",
      .parameters = {{"x", "column", "A Timestamp counts in base units.", true},
                     {"y", "column", "What is fitted.", true},
                     groupBy},
      .bind = bindRegression});
}

}  // namespace nostos
