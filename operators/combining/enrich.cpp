#include "nostos/timing.h"
#include "operators/combining/combining.h"
#include "operators/combining/join_index.h"
#include "operators/rows/building_blocks.h"
#include "operators/state/result_rows.h"

namespace nostos {
namespace {

struct EnrichPlan {
  JoinCondition condition;
  Schema output;
  std::vector<std::size_t> groupBy;
  bool outer;
};

class Enrich final : public Operator {
 public:
  Enrich(const EnrichPlan& plan, const ColumnSet& used)
      : contextWidth_(plan.condition.schemas[0].size()),
        groupBy_(plan.groupBy),
        outer_(plan.outer),
        index_(plan.condition, splitColumns(used, contextWidth_)),
        groups_(plan.condition.schemas[0], groupBy_),
        results_(plan.output, used) {}

  void process(const Input& input, Output& output) override {
    index_.begin(input, output);
    index_.readFromBatch(1);
    if (!groupBy_.empty()) keys_.assign(input.batch(0), groupBy_);
    nextRow_ = 0;
    for (const RowRun& run : input.runs) {
      for (std::uint32_t row = run.begin; row < run.end; ++row) {
        if (run.port == 0) {
          remember(row);
        } else {
          index_.addPairs(1, row, index_.findKey(1, row));
        }
        if (run.port == 1 && index_.pairs[0].size() >= kPairsAtOnce) emitBefore(row + 1, input.batch(1), output);
      }
    }
    emitBefore(input.batch(1).size(), input.batch(1), output);
    results_.flush(output);
  }

  void persist(Archive& archive) override { archive(index_, groups_, latest_); }

 private:
  void remember(std::size_t row) {
    const Slot slot = index_.insert(0, row);
    if (groupBy_.empty()) return;
    const KeyId group = groups_.insert(keys_, row);
    if (group < latest_.size()) {
      index_.erase(0, std::exchange(latest_[group], slot));
    } else {
      latest_.push_back(slot);
    }
  }

  void emitBefore(std::size_t limit, const Batch& batch, Output& output) {
    index_.filterPairs(output);
    const auto& [contexts, rows] = index_.pairs;
    contexts_.clear();
    rows_.clear();
    for (std::size_t i = 0; i <= rows.size(); ++i) {
      for (; outer_ && nextRow_ < (i < rows.size() ? rows[i] : limit); ++nextRow_) add(kNoSlot, nextRow_);
      if (i == rows.size()) break;
      add(contexts[i], rows[i]);
      nextRow_ = rows[i] + 1;
    }
    for (const std::size_t index : rows_.empty() ? std::span<const std::size_t>() : results_.kept()) {
      Column& column = results_.column(index);
      if (index >= contextWidth_) {
        column.appendRows(batch.column(index - contextWidth_), rows_);
        continue;
      }
      for (const Slot slot : contexts_) {
        if (slot == kNoSlot) {
          column.appendNull();
        } else {
          index_.rows(0).appendValue(slot, index, column);
        }
      }
    }
    for (const std::uint32_t row : rows_) results_.appendInterval(batch.start(row), batch.end(row));
    index_.clearPairs();
    results_.flushIfFull(output);
  }

  void add(Slot context, std::uint32_t row) {
    contexts_.push_back(context);
    rows_.push_back(row);
  }

  std::size_t contextWidth_;
  std::vector<std::size_t> groupBy_;
  bool outer_;
  Keys keys_;
  /// The first row of the batch that has not been emitted or padded.
  std::uint32_t nextRow_ = 0;
  Selection contexts_;
  Selection rows_;
  JoinIndex index_;
  KeyTable groups_;
  std::vector<Slot> latest_;
  ResultRows results_;
};

PlanNode bindEnrich(const Call& call) {
  PlanNode node = call.node();
  StreamInfo& result = node.outputs[0] = call.input(1);
  result.unit = call.input(0).unit;
  result.schema = sideBySide(call.input(0), call.input(1));
  result.ends = withColumnsMoved(result.ends, call.input(0).schema.size());
  for (std::size_t i = 0; i < call.input(0).schema.size(); ++i) result.schema[i].isEventTime = false;
  const EnrichPlan plan{JoinCondition(call.predicate(call.get("predicate"), result.schema), node), result.schema,
                        call.columns("group_by"), call.flag("outer", false)};
  node.timing = share(Timing{.ports = {{.least = call.flag("outer", false) ? 0 : 1, .triggers = false}}});
  node.copiesColumnsOf(0);
  node.copiesColumnsOf(1);
  node.readsColumns(0, plan.groupBy);
  // A row replaces its group's last one whatever its other columns hold.
  std::erase_if(node.keys, [&](const PartitionKey& key) {
    return !plan.groupBy.empty() && std::ranges::count(plan.groupBy, key.inputs[0]) == 0;
  });
  for (PartitionKey& key : node.keys) key.outputs.erase(key.outputs.begin());
  node.growsWithoutBound = plan.groupBy.empty() && !call.input(0).isTable;
  node.growthHint = plan.groupBy.empty()
                        ? "without group_by it keeps every row of its first input; set group_by to keep only the latest"
                        : "it remembers every group, so group by fewer values";
  node.makeOperator = [plan](const ColumnUse& use) { return std::make_unique<Enrich>(plan, use.outputs[0]); };
  return node;
}

}  // namespace

OperatorSpec enrichSpec() {
  return {.name = "ENRICH",
          .help =
              "Each row of input 1, after the columns of the matching rows of input 0 that precede it in merged "
              "order, whatever their ends. With `group_by` it is an as-of join.",
          .example =
              "peaks = SELECT({predicate='temp > 90'}, plant)\nnow = PROJECT({attributes=['machine', 'temp']}, plant)\n"
              "since = ENRICH({predicate='peaks.machine = now.machine', group_by=['machine']}, peaks, now)",
          .parameters = {{"predicate", "predicate", "Over the columns of both inputs.", true},
                         {"group_by", "columns", "Of input 0: keep only each group's latest row."},
                         {"outer", "Boolean", "Keep a row without a match, with nulls."}},
          .minInputs = 2,
          .maxInputs = 2,
          .bind = bindEnrich};
}

}  // namespace nostos
