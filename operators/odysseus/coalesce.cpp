#include <deque>

#include "nostos/text.h"
#include "nostos/timing.h"
#include "operators/aggregates/aggregate_call.h"
#include "operators/aggregates/stretch_aggregates.h"
#include "operators/expressions/expression.h"
#include "operators/odysseus/odysseus_operators.h"
#include "operators/rows/building_blocks.h"
#include "operators/state/chains.h"
#include "operators/state/key_table.h"
#include "operators/state/result_rows.h"

namespace nostos {
namespace {

struct CoalescePlan {
  Schema input;
  Schema output{};
  std::vector<std::size_t> keys{};
  std::vector<Aggregation> aggregations{};
  /// Both or neither. With them each key has runs of its own, and without them another key ends a run.
  ExpressionPtr starts{};
  ExpressionPtr ends{};
  std::int64_t mostRows = 0;
};

class Coalesce final : public Operator {
 public:
  explicit Coalesce(const CoalescePlan& plan)
      : plan_(plan),
        results_(plan.output),
        aggregates_(plan.aggregations, results_, plan.output.size()),
        table_(plan.input, plan.keys),
        keyValues_(plan.input, keyColumnsOf(plan)) {
    if (plan.starts) predicates_.emplace_back(plan.starts);
    if (plan.ends) predicates_.emplace_back(plan.ends);
  }

  void process(const Input& input, Output& output) override {
    if (!input.batch().empty()) takeRows(input.batch(), output);
    for (; !runs_.empty() && (runs_.front().key == kNoKey || input.finished()); runs_.pop_front(), ++given_) {
      give(runs_.front());
      if (results_.size() >= output.batchRows()) flush(output);
    }
    flush(output);
  }

  Time heartbeat(Time inputHeartbeat) const override { return runs_.empty() ? inputHeartbeat : runs_.front().start; }

  void persist(Archive& archive) override {
    archive(results_, aggregates_, table_, keyValues_, runs_, given_, runOfKey_);
  }

 private:
  struct Run {
    Time start;
    Time end;
    std::int64_t rows;
    Slot aggregates;
    Slot values;
    /// None once the run is complete.
    KeyId key;
    std::uint32_t padding = 0;
  };

  static ColumnSet keyColumnsOf(const CoalescePlan& plan) {
    ColumnSet kept(plan.input.size());
    for (const std::size_t column : plan.keys) kept[column] = true;
    return kept;
  }

  void takeRows(const Batch& batch, Output& output) {
    const Batch arguments{aggregates_.argumentsOf(batch, output), batch.starts, nullptr};
    std::vector<ColumnPtr> verdicts;
    for (Evaluator& predicate : predicates_) {
      verdicts.push_back(predicate.evaluate(batch));
      output.countFailures(predicate.takeFailures());
    }
    keys_.assign(batch, plan_.keys);
    for (std::size_t row = 0; row < batch.size(); ++row) {
      const auto meets = [&](std::size_t which) {
        return !verdicts[which]->isNull(row) && verdicts[which]->integer(row) != 0;
      };
      KeyId key = table_.find(keys_, row);
      if (!verdicts.empty() && (key == kNoKey ? !meets(0) : meets(1))) {
        if (key != kNoKey) complete(runOf(key));
        continue;
      }
      if (key == kNoKey) key = begin(batch, row);
      Run& run = runOf(key);
      aggregates_.add(run.aggregates, arguments, row);
      run.end = batch.end(row);
      if (++run.rows == plan_.mostRows) complete(run);
    }
  }

  KeyId begin(const Batch& batch, std::size_t row) {
    if (!plan_.starts && !runs_.empty() && runs_.back().key != kNoKey) complete(runs_.back());
    const KeyId key = table_.insert(keys_, row);
    entryFor(runOfKey_, key) = given_ + runs_.size();
    runs_.push_back({batch.start(row), kInfinity, 0, aggregates_.open(), keyValues_.add(batch, row), key});
    return key;
  }

  Run& runOf(KeyId key) { return runs_[runOfKey_[key] - given_]; }
  void complete(Run& run) { table_.erase(std::exchange(run.key, kNoKey)); }

  void give(Run& run) {
    for (std::size_t i = 0; i < plan_.keys.size(); ++i)
      keyValues_.appendValue(run.values, plan_.keys[i], results_.column(i));
    keyValues_.release(run.values);
    aggregates_.emit(run.aggregates);
    aggregates_.drop(run.aggregates);
    results_.appendInterval(run.start, run.end);
  }

  void flush(Output& output) {
    aggregates_.flush(output);
    results_.flush(output);
  }

  CoalescePlan plan_;
  std::vector<Evaluator> predicates_;
  Keys keys_;
  ResultRows results_;
  StretchAggregates aggregates_;
  /// Has the keys whose run goes on.
  KeyTable table_;
  RowStore keyValues_;
  /// In order of their starts. A complete one waits for those before it.
  std::deque<Run> runs_;
  std::uint64_t given_ = 0;
  std::vector<std::uint64_t> runOfKey_;
};

/// Returns the type that each result is to have.
std::vector<Type> readAggregations(const Call& call, CoalescePlan& plan) {
  std::vector<Type> types;
  for (const std::size_t key : plan.keys) {
    plan.output.emplace_back(plan.input[key]).isEventTime = false;
    types.push_back(plan.input[key].type);
  }
  const Literal& list = call.get("aggregations");
  const bool isSingle = !list.items.empty() && list.items[0].kind == Literal::Kind::String;
  for (const Literal& entry : isSingle ? std::vector{list} : list.asList()) {
    if (entry.items.size() != 3 && entry.items.size() != 4) entry.fail("expected [function, column, name]");
    const AggregateCall bound = bindAggregateCall(call, entry.items[0], entry.items[1].asList(), Merging::InOrder);
    if (bound.isTimeWeighted) entry.fail("TIMEAVG needs a tumbling window");
    plan.aggregations.push_back(bound.aggregation);
    plan.output.emplace_back(bound.result).name = entry.items[2].asName();
    const std::optional<Type> type = entry.items.size() == 3 ? bound.result.type : typeNamed(entry.items[3].asName());
    if (!type) entry.items[3].fail("expected a type such as 'Double'");
    types.push_back(*type);
  }
  if (types.empty()) list.fail("give at least one aggregation");
  return types;
}

PlanNode bindCoalesce(const Call& call) {
  CoalescePlan plan{.input = call.input().schema, .keys = call.columns("attr")};
  if (call.find("startPredicate") != nullptr || call.find("endPredicate") != nullptr) {
    plan.starts = call.predicate(call.get("startPredicate"), plan.input);
    plan.ends = call.predicate(call.get("endPredicate"), plan.input);
  }
  if (call.find("maxElementsPerGroup") != nullptr) plan.mostRows = call.positiveInteger("maxElementsPerGroup");
  if (plan.keys.empty() && !plan.starts && plan.mostRows == 0)
    call.fail("COALESCE needs 'attr', 'maxElementsPerGroup', or 'startPredicate' with 'endPredicate'");
  const std::vector<Type> types = readAggregations(call, plan);

  PlanNode node = call.node();
  node.outputs[0].schema = plan.output;
  if (!call.input().ends.endless()) node.outputs[0].ends = {EndShape::Order::Any};
  node.endHandling = EndHandling::Reads;
  node.lineage.emplace(plan.output.size());
  node.readsColumns(0, plan.keys);
  std::vector<ExpressionPtr> read{plan.starts, plan.ends};
  for (const Aggregation& each : plan.aggregations)
    read.insert(read.end(), each.arguments.begin(), each.arguments.end());
  for (const ExpressionPtr& expression : read) {
    if (expression) node.readsColumns(0, columnsOf(*expression));
  }
  node.timing = share(Timing{.rows = plan.mostRows > 0 ? plan.mostRows : 2});
  node.growthHint = "a run that goes on holds back all later ones, so set maxElementsPerGroup";
  node.makeOperator = [plan](const ColumnUse& /*use*/) { return std::make_unique<Coalesce>(plan); };
  return *withTypes(node, Stream::of(node), types).node;
}

}  // namespace

OperatorSpec coalesceSpec() {
  return {
      .name = "COALESCE",
      .help =
          "The `attr` columns and the aggregates of each run of rows, valid from its first row's start to its "
          "last row's end. A run that is still open is given at the end of input.",
      .example = "runs = COALESCE({attr=['machine'], aggregations=[['COUNT', '*', 'n']]}, plant)",
      .parameters = {{"aggregations", "list", "As in AGGREGATE.", true},
                     {"attr", "columns",
                      "A run's rows agree in these. With the predicates, each value has runs of its own."},
                     {"maxElementsPerGroup", "integer", "The most rows in a run."},
                     {"startPredicate", "predicate", "A run begins with a row that meets it."},
                     {"endPredicate", "predicate", "It ends before the next row that meets this, which is in no run."}},
      .bind = bindCoalesce};
}

}  // namespace nostos
