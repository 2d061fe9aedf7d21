// The logical OVER: reads its functions, and finds how soon their results are decided.
#include <fmt/format.h>

#include <algorithm>

#include "nostos/text.h"
#include "operators/aggregates/aggregate_call.h"
#include "operators/expressions/kernel.h"
#include "operators/relational/over_plan.h"
#include "operators/relational/relational.h"
#include "operators/state/exchange.h"

namespace nostos {
namespace {

class OverBinder {
 public:
  explicit OverBinder(const Call& call)
      : call_(call),
        plan_{.input = call.input().schema, .stored = call.input().schema, .order = sortOrderOf(call, "order_by")} {}

  PlanNode bind() {
    Schema output = plan_.input;
    for (const Literal& entry : call_.get("functions").asList()) {
      if (entry.items.size() < 3)
        entry.fail("expected [function, arguments, name, ...], such as ['LAG', 'temp', 'before']");
      output.push_back(addFunction(entry.items));
      output.back().name = entry.items[2].asName();
    }
    const std::vector<std::size_t> partition = call_.columns("partition");
    PlanNode node = endlessNode(call_, {arranged(partition)});
    node.outputs[0].schema = output;
    node.copiesColumnsOf(0);
    node.lineage->resize(output.size());
    node.keyedBy(partition);
    node.readsColumns(0, columnsOf(plan_.order));
    for (const ExpressionPtr& argument : plan_.arguments) node.readsColumns(0, columnsOf(*argument));
    describeTime(node);
    plan_.partition = partition;
    if (plan_.bucket) std::erase(plan_.partition, *plan_.bucket);
    node.makeOperator = OverMaker{plan_};
    return node;
  }

 private:
  using Kind = WindowFunction::Kind;
  using Mode = OverPlan::Mode;
  static constexpr std::int64_t kMostRows = 1'000'000'000'000;

  std::size_t stored(const ExpressionPtr& argument) {
    const std::string identity = expressionIdentity(*argument);
    const auto known =
        std::ranges::find(plan_.arguments, identity, [](const auto& each) { return expressionIdentity(*each); });
    const std::size_t column = plan_.input.size() + (known - plan_.arguments.begin());
    if (known != plan_.arguments.end()) return column;
    plan_.arguments.push_back(argument);
    plan_.stored.push_back({"", argument->type});
    return column;
  }

  static std::int64_t rowsIn(const Literal& count) {
    const std::int64_t rows = count.asInteger();
    if (rows < -kMostRows || rows > kMostRows) count.fail(fmt::format("an offset may be at most {} rows", kMostRows));
    return rows;
  }

  Field addFunction(const std::vector<Literal>& entry) {
    constexpr std::array<std::string_view, 5> kNames{"row_number", "rank", "dense_rank", "lag", "lead"};
    const std::string name = lowerCase(entry[0].asString());
    const auto position = std::ranges::find(kNames, name) - kNames.begin();
    if (position == std::ssize(kNames)) return addAggregate(entry);
    entry[0].means(name);
    if (position >= 3) return addShift(entry, name == "lead");
    if (!entry[1].asList().empty()) entry[1].fail(fmt::format("{} takes no argument", name));
    plan_.functions.push_back({static_cast<Kind>(position)});
    return {};
  }

  Field addShift(const std::vector<Literal>& entry, bool isLead) {
    FunctionCall values{.name = isLead ? "lead" : "lag",
                        .place = entry[0].place,
                        .unit = call_.input().unit,
                        .signature = "lag or lead"};
    for (const Literal& argument : entry[1].asList()) {
      values.arguments.push_back(aggregateArgument(call_, argument));
      values.places.push_back(argument.place);
    }
    values.expectArguments(1, 2);
    const std::int64_t rows = entry.size() > 3 ? rowsIn(entry[3]) : 1;
    WindowFunction shift{.kind = Kind::Shift,
                         .type = values.commonType(0),
                         .offset = isLead ? rows : -rows,
                         .skipsNulls = entry.size() > 4 && entry[4].asChoice({"respect_nulls", "ignore_nulls"}) == 1};
    for (const ExpressionPtr& value : values.commonArguments(0)) shift.arguments.push_back(stored(value));
    plan_.functions.push_back(shift);
    return {.type = shift.type, .unit = values.arguments[0]->unit};
  }

  Field addAggregate(const std::vector<Literal>& entry) {
    const AggregateCall bound = bindAggregateCall(call_, entry[0], entry[1].asList(), Merging::InOrder);
    if (bound.isTimeWeighted) entry[0].fail("TIMEAVG needs a tumbling window; integral works with OVER");
    WindowFunction function{.type = bound.result.type, .make = bound.aggregation.make};
    if (entry.size() > 3) function.frame = frameOf(entry[3]);
    if (function.frame.isRange && plan_.order.empty()) function.frame = {true, Frame::kFirst, Frame::kLast};
    for (const ExpressionPtr& argument : bound.aggregation.arguments) function.arguments.push_back(stored(argument));
    keepsAllValues_ = keepsAllValues_ || (bound.keepsValues && function.frame.from == Frame::kFirst);
    plan_.functions.push_back(function);
    return bound.result;
  }

  Frame frameOf(const Literal& given) const {
    if (given.items.size() != 3)
      given.fail("expected a frame such as ['rows', -3, 0] or ['range', '-1min', 'unbounded']");
    const bool isRange = given.items[0].asChoice({"rows", "range"}) == 1;
    const auto offsetOf = [&](const Literal& offset, std::int64_t unbounded) -> std::int64_t {
      if (sameName(offset.text.str(), "unbounded")) {
        offset.means("unbounded");
        return unbounded;
      }
      if (!isRange || offset.text.str() == "0") return rowsIn(offset);
      if (!plan_.isMeasurable()) offset.fail("a RANGE with an offset needs an order by one time or whole number");
      return plan_.order[0].type == Type::Timestamp ? offset.asDuration(call_.input().unit) : rowsIn(offset);
    };
    return {isRange, offsetOf(given.items[1], Frame::kFirst), offsetOf(given.items[2], Frame::kLast)};
  }

  template <class Test>
  bool anyFrame(Test test) const {
    return std::ranges::any_of(
        plan_.functions, [&](const WindowFunction& each) { return each.kind == Kind::Aggregate && test(each.frame); });
  }

  bool waitsForRows() const {
    return anyFrame([](const Frame& frame) { return !frame.isRange && frame.to > 0; }) ||
           std::ranges::any_of(plan_.functions, [](const WindowFunction& each) { return each.offset > 0; });
  }

  /// Brings the input into the order, and picks the mode in which results leave soonest.
  Stream arranged(const std::vector<std::size_t>& partition) {
    const PlanNode whole = call_.node();
    const Stream& input = call_.inputs[0];
    SortOrder order = plan_.order;
    const std::optional<std::size_t> bucket = timeAmong(input, partition);
    const bool looksAhead = waitsForRows() || anyFrame([](const Frame& frame) { return frame.to > 0; });
    const bool isInTime =
        !input.info.isTable && (order.empty() || (!order[0].descending && timeOf(input, order[0].column)));
    if (isInTime && !anyFrame([](const Frame& frame) { return frame.to == Frame::kLast; }) && !(bucket && looksAhead)) {
      const bool needsTies = anyFrame([](const Frame& frame) { return frame.isRange && frame.to >= 0; });
      plan_.mode = looksAhead ? Mode::Ahead : needsTies ? Mode::AfterInstant : Mode::AtOnce;
      Stream sorted = order.empty() ? input : sortedBy(whole, input, order);
      const std::optional<ColumnTime> time = bucket ? timeOf(sorted, *bucket) : std::nullopt;
      if (time && time->clock) plan_.bucket = bucket;
      plan_.isOrderedByStart = order.size() == 1 && isStart(timeOf(sorted, order[0].column));
      return sorted;
    }
    plan_.mode = Mode::WholePartitions;
    plan_.bucket = bucket;
    if (bucket) order.insert(order.begin(), {*bucket, Type::Timestamp});
    if (order.empty()) return restarted(whole, input, std::nullopt);
    return sortedBy(whole, bucket ? input : restarted(whole, input, std::nullopt), order);
  }

  void describeTime(PlanNode& node) {
    Duration back = 0;
    bool isAllInRange = plan_.isMeasurable();
    for (const WindowFunction& function : plan_.functions) {
      const bool isRange = function.kind == Kind::Aggregate && function.frame.isRange;
      if (isRange && function.frame.to >= 0) plan_.wait = std::max(plan_.wait.value_or(0), function.frame.to);
      isAllInRange = isAllInRange && isRange && function.frame.from != Frame::kFirst;
      if (isAllInRange) back = std::max(back, -function.frame.from);
    }
    const bool isAhead = plan_.mode == Mode::Ahead;
    if (isAllInRange && plan_.mode != Mode::WholePartitions) plan_.memory = back;
    if (!isAhead || !waitsForRows()) node.times = delayed(timesOf(node.inputs[0]), isAhead ? *plan_.wait : 0);
    const bool waitsForTime = isAhead ? plan_.wait.has_value() : plan_.mode != Mode::AtOnce;
    Timing timing{.waits = waitsForTime ? Timing::Waits::ForInstant : Timing::Waits::Never,
                  .deadline = isAhead ? plan_.wait.value_or(0) : 0};
    for (const WindowFunction& each : isAhead ? plan_.functions : std::vector<WindowFunction>())
      timing.rowsAhead = std::max({timing.rowsAhead, each.offset, each.frame.isRange ? 0 : each.frame.to});
    node.timing = share(timing);
    node.growsWithoutBound = keepsAllValues_ && !plan_.bucket && plan_.mode != Mode::WholePartitions;
    node.growthHint =
        "it keeps each partition and the rows of its frames; use a shorter frame, or add a time bucket to the "
        "partition";
  }

  const Call& call_;
  OverPlan plan_;
  bool keepsAllValues_ = false;
};

}  // namespace

std::unique_ptr<Operator> OverMaker::operator()(const ColumnUse& use) const {
  const auto make = [*this, use](bool asPart) { return makeOver(plan, use, asPart); };
  if (plan.mode == OverPlan::Mode::Ahead || plan.mode == OverPlan::Mode::WholePartitions) return make(false);
  return exchangeByKey({.keys = {columnKeys(plan.input, plan.partition)},
                        .used = use.inputs,
                        .makesTokens = false,
                        .fewestThreads = threadsToSplit(plan.functions.size()),
                        .make = make});
}

OperatorSpec overSpec() {
  return {
      .name = "OVER",
      .help =
          "Appends SQL's window functions to each row. In an order by time a row leaves once the rows that it needs "
          "have come. In any other it leaves when a time bucket in its partition closes, or at the end of input.",
      .example =
          "trend = OVER({functions=[['LAG', 'temp', 'before'], ['AVG', 'temp', 'mean', ['range', '-5min', 0]]],\n"
          "              partition=['machine'], order_by=['ts']}, plant)",
      .parameters =
          {{"functions", "list",
            "Each is [function, arguments, name]. ROW_NUMBER, RANK and DENSE_RANK have the arguments []. LAG and "
            "LEAD have a value and perhaps a default, and after the name may take a number of rows and "
            "'ignore_nulls'. An aggregate may take a frame there: 'rows' or 'range', then two offsets or "
            "'unbounded'. By default that is ['range', 'unbounded', 0].",
            true},
           {"partition", "columns", "Each partition is a sequence of its own."},
           {"order_by", "list", kSortOrderHelp}},
      .bind = [](const Call& call) { return OverBinder(call).bind(); }};
}

}  // namespace nostos
