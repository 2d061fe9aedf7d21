#include "operators/combining/combining.h"
#include "operators/combining/join_index.h"
#include "operators/odysseus/odysseus_operators.h"
#include "operators/state/lifetimes.h"
#include "operators/state/result_rows.h"
#include "operators/state/ring.h"

namespace nostos {
namespace {

struct ElementJoinPlan {
  JoinCondition condition;
  Schema output;
  bool keepsEnds;
  /// Zero is no limit.
  std::array<std::size_t, 2> sizes{};
  std::array<std::vector<std::size_t>, 2> groups{};
};

class ElementJoin final : public Operator {
 public:
  ElementJoin(const ElementJoinPlan& plan, const ColumnSet& used)
      : plan_(plan),
        index_(plan.condition, splitColumns(used, plan.condition.schemas[0].size())),
        results_(plan.output, used) {
    for (const std::size_t side : {0, 1}) sides_.push_back({KeyTable(plan.condition.schemas[side], plan.groups[side])});
  }

  void process(const Input& input, Output& output) override {
    index_.begin(input, output);
    lifetimes_.learn(input.closes);
    for (const std::size_t side : {0, 1}) {
      if (!input.batch(side).empty()) sides_[side].keys.assign(input.batch(side), plan_.groups[side]);
    }
    for (const RowRun& run : input.runs) {
      const Batch& batch = input.batch(run.port);
      for (std::uint32_t row = run.begin; row < run.end; ++row) {
        expireThrough(batch.start(row));
        take(run.port, batch, row);
        if (index_.pairs[0].size() >= kPairsAtOnce) givePairs(output);
      }
    }
    givePairs(output);
    if (!input.finished()) expireThrough(shifted(input.heartbeat, -1));
    results_.flush(output);
  }

  void persist(Archive& archive) override {
    index_.clearPairs();
    archive(index_, lifetimes_, results_);
    for (Side& side : sides_) archive(side.groups, side.newest, side.rows);
  }

 private:
  /// A slot, and how often it had been used before. So a row that has left cannot take its successor along.
  using RowHandle = Lifetimes::Handle;

  struct StoredRow {
    Time start = 0;
    Time end = 0;
    std::uint64_t uses = 0;
  };

  struct Side {
    KeyTable groups;
    Keys keys{};
    std::vector<Ring<RowHandle>> newest{};
    std::vector<StoredRow> rows{};
  };

  static RowHandle handleOf(std::size_t side, Slot slot, const StoredRow& row) {
    return row.uses << 33U | std::uint64_t{side} << 32U | slot;
  }

  void take(std::size_t port, const Batch& batch, std::uint32_t row) {
    Side& side = sides_[port];
    const Slot slot = index_.insert(port, row);
    StoredRow& stored = entryFor(side.rows, slot);
    stored = {batch.start(row), batch.end(row), stored.uses};
    index_.addPairs(port, slot, index_.keyOf(port, slot));
    const RowHandle handle = handleOf(port, slot, stored);
    lifetimes_.add(handle, stored.end);
    if (plan_.sizes[port] == 0) return;
    Ring<RowHandle>& newest = entryFor(side.newest, side.groups.insert(side.keys, row));
    if (const std::optional<RowHandle> oldest = newest.push(handle, plan_.sizes[port])) forget(*oldest);
  }

  void expireThrough(Time time) {
    while (lifetimes_.nextEnd() <= time) forget(lifetimes_.pop());
  }

  void forget(RowHandle handle) {
    const std::size_t side = handle >> 32U & 1U;
    const auto slot = static_cast<Slot>(handle);
    StoredRow& stored = sides_[side].rows[slot];
    if (handleOf(side, slot, stored) != handle) return;
    ++stored.uses;
    index_.erase(side, slot);
  }

  void givePairs(Output& output) {
    index_.filterPairs(output);
    index_.appendPairs(results_);
    for (std::size_t pair = 0; pair < index_.pairs[0].size(); ++pair) {
      const StoredRow& left = sides_[0].rows[index_.pairs[0][pair]];
      const StoredRow& right = sides_[1].rows[index_.pairs[1][pair]];
      results_.appendInterval(std::max(left.start, right.start),
                              plan_.keepsEnds ? std::min(left.end, right.end) : kInfinity);
    }
    index_.clearPairs();
    results_.flushIfFull(output);
  }

  ElementJoinPlan plan_;
  JoinIndex index_;
  std::vector<Side> sides_;
  Lifetimes lifetimes_;
  ResultRows results_;
};

PlanNode bindElementJoin(const Call& call) {
  PlanNode node = call.node();
  StreamInfo& result = node.outputs[0];
  result.schema = sideBySide(call.input(0), call.input(1));
  for (Field& field : result.schema) field.isEventTime = false;
  result.isTable = call.input(0).isTable && call.input(1).isTable;
  const Literal always{Literal::Kind::String, call.place, Text("true", call.place)};
  const Literal* predicate = call.find("predicate");
  ElementJoinPlan plan{JoinCondition(call.predicate(predicate != nullptr ? *predicate : always, result.schema), node),
                       result.schema, call.flag("keepEndTimestamp", false)};
  node.keys.clear();
  for (const std::size_t side : {0, 1}) {
    const std::string size = "elementSizePort" + std::to_string(side);
    if (call.find(size) != nullptr) plan.sizes[side] = call.positiveInteger(size);
    plan.groups[side] = call.columns("group_by_port_" + std::to_string(side), side);
    node.copiesColumnsOf(side);
    node.readsColumns(side, plan.groups[side]);
    if (plan.sizes[side] == 0 && call.input(side).ends.endless() && !call.input(side).isTable)
      node.growsWithoutBound = true;
  }
  const bool rowsEnd = !call.input(0).ends.endless() || !call.input(1).ends.endless();
  result.ends = {plan.keepsEnds && rowsEnd ? EndShape::Order::Any : EndShape::Order::Infinite};
  node.endHandling = plan.keepsEnds ? EndHandling::Reads : EndHandling::Consumes;
  node.growthHint = "it keeps the newest rows of every group, and all rows of a side without a size or a window";
  node.makeOperator = [plan](const ColumnUse& use) { return std::make_unique<ElementJoin>(plan, use.outputs[0]); };
  return node;
}

}  // namespace

OperatorSpec elementJoinSpec() {
  return {
      .name = "ELEMENTJOIN",
      .help =
          "Joins each new row with the newest rows of each group on the other side, as far as those are still "
          "valid. A JOIN with these parameters becomes this.",
      .example =
          "pairs = ELEMENTJOIN({elementSizePort0=1, elementSizePort1=1, group_by_port_1=['machine']}, alarms, plant)",
      .parameters = {{"predicate", "predicate", "Over the columns of both inputs."},
                     {"elementSizePort0", "integer", "The rows that count in each group of input 0. All by default."},
                     {"elementSizePort1", "integer", "The same for input 1."},
                     {"group_by_port_0", "columns", "The groups of input 0."},
                     {"group_by_port_1", "columns", "Those of input 1."},
                     {"keepEndTimestamp", "Boolean", "A result ends with the first of its rows, and not never."}},
      .minInputs = 2,
      .maxInputs = 2,
      .bind = bindElementJoin};
}

}  // namespace nostos
