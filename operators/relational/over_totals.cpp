// Where every frame is the whole partition, all of its rows have one result. So it is a grouped aggregate, whose
// results are looked up for each row.
#include "operators/aggregates/aggregator.h"
#include "operators/relational/over_plan.h"
#include "operators/state/gathered_output.h"
#include "operators/windows/whole_instants.h"

namespace nostos {
namespace {

AggregatePlan asAggregate(const OverPlan& over) {
  AggregatePlan plan{.input = over.input, .groupBy = over.partition};
  for (const std::size_t column : over.partition) plan.output.push_back(over.input[column]);
  for (const WindowFunction& function : over.functions) {
    Aggregation& aggregation = plan.aggregations.emplace_back(Aggregation{.make = function.make});
    for (const std::size_t stored : function.arguments)
      aggregation.arguments.push_back(over.arguments[stored - over.input.size()]);
    plan.output.push_back({"", function.type});
  }
  return plan;
}

class OverTotals final : public Operator {
 public:
  OverTotals(const OverPlan& plan, const ColumnUse& use)
      : keys_(plan.partition.size()),
        instants_(plan.input, use.inputs[0]),
        aggregator_(asAggregate(plan), usedResults(plan, use.outputs[0])) {}

  void process(const Input& input, Output& output) override {
    instants_.feed(input, [&](const Batch& rows) {
      GatheredOutput totals;
      const Selection totalOfRow = aggregate(rows, totals);
      output.countFailures(totals.failures);
      totals.rows.ends = nullptr;
      for (std::size_t first = 0, end = 0; first < rows.size(); first = end) {
        end = std::min(rows.size(), first + output.batchRows());
        output.emit(withTotals(rows.slice(first, end), totals.rows, std::span(totalOfRow).subspan(first, end - first)));
      }
    });
  }

  void persist(Archive& archive) override {
    archive(instants_);
    // It is empty between calls, but keeps its room.
    if (archive.measuring()) archive(aggregator_);
  }

 private:
  Batch withTotals(Batch rows, const Batch& totals, std::span<const std::uint32_t> totalOfRow) const {
    const Batch own = totals.gather(totalOfRow);
    rows.columns.insert(rows.columns.end(), own.columns.begin() + keys_, own.columns.end());
    return {std::move(rows.columns), rows.starts, nullptr};
  }

  static ColumnSet usedResults(const OverPlan& plan, const ColumnSet& used) {
    ColumnSet results(plan.partition.size());
    results.insert(results.end(), used.begin() + std::ssize(plan.input), used.end());
    return results;
  }

  /// Gives a total for each partition of each instant, and returns which is each row's.
  Selection aggregate(const Batch& rows, Output& totals) {
    Selection totalOfRow;
    std::uint32_t given = 0;
    std::vector<KeyId> groups;
    aggregator_.begin(rows, totals);
    const Buffer<Time>& starts = rows.starts->words;
    for (std::uint32_t row = 0, end = 0; row < rows.size(); row = end) {
      end = std::upper_bound(starts.begin() + row, starts.end(), starts[row]) - starts.begin();
      // Without keys this gives one group for all rows.
      for (const KeyId group : aggregator_.addToGroups(row, end, groups)) totalOfRow.push_back(given + group);
      totalOfRow.resize(end, given);
      for (const KeyId group : groups) {
        aggregator_.appendResult(group, group);
        aggregator_.results.appendInterval(starts[row], kInfinity);
        aggregator_.step(Aggregator::Kind::Expire, group, group);
        aggregator_.step(Aggregator::Kind::Clear, group, group);
      }
      given += groups.size();
      groups.clear();
      aggregator_.groups.clear();
    }
    aggregator_.end();
    return totalOfRow;
  }

  std::ptrdiff_t keys_;
  WholeInstants instants_;
  Aggregator aggregator_;
};

}  // namespace

std::optional<PlanNode> overAsTotals(const PlanNode& node) {
  const auto isTotal = [](const WindowFunction& each) {
    return each.kind == WindowFunction::Kind::Aggregate && each.frame.from == Frame::kFirst &&
           each.frame.to == Frame::kLast;
  };
  const auto* over = node.makeOperator.target<OverMaker>();
  if (over == nullptr || over->plan.mode != OverPlan::Mode::WholePartitions ||
      !std::ranges::all_of(over->plan.functions, isTotal))
    return std::nullopt;
  PlanNode totals = node;
  totals.earlierForms[std::exchange(totals.form, "totals")] = node.makeOperator;
  totals.makeOperator = [plan = over->plan](const ColumnUse& use) { return std::make_unique<OverTotals>(plan, use); };
  return totals;
}

}  // namespace nostos
