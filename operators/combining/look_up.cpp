// Joins each row of a stream with the version of a reloaded table that holds at its start, for as long as it is valid.
#include "operators/combining/combining.h"
#include "operators/combining/join_index.h"
#include "operators/combining/table_versions.h"
#include "operators/expressions/expression.h"
#include "operators/rows/building_blocks.h"
#include "operators/state/column_times.h"

namespace nostos {
namespace {

struct LookUpPlan {
  enum class Gives : std::uint8_t { Pairs, PairsOrNulls, Matched, Unmatched };

  JoinCondition condition;
  Schema output;
  Gives gives;
  /// The table's side in the condition.
  std::size_t table;
  bool keepsEnds;

  bool givesPairs() const { return gives == Gives::Pairs || gives == Gives::PairsOrNulls; }
};

/// Its ports are those of the versions, then the table, then the stream, so that an instant's rows come in that order.
class LookUp final : public Operator {
 public:
  LookUp(const LookUpPlan& plan, const ColumnSet& used)
      : plan_(plan),
        table_(plan.table),
        stream_(1 - table_),
        index_(plan.condition, keptOf(plan, used)),
        results_(plan.output, used) {}

  void process(const Input& input, Output& output) override {
    const std::size_t streamPort = input.batches.size() - 1;
    sides_[table_] = input.batch(streamPort - 1);
    sides_[stream_] = input.batch(streamPort);
    if (!plan_.keepsEnds) sides_[stream_].ends = nullptr;
    index_.begin({.batches = sides_}, output);
    index_.readFromBatch(stream_);
    nextRow_ = seenRows_ = 0;
    for (const RowRun& run : input.runs) {
      if (run.port + 1 < streamPort) forgetVersion(output);
      for (std::uint32_t row = run.begin; run.port + 1 == streamPort && row < run.end; ++row)
        slots_.push_back(index_.insert(table_, row));
      for (; run.port == streamPort && seenRows_ < run.end; ++seenRows_) {
        if (index_.pairs[0].size() >= kPairsAtOnce) emitSeen(output);
        index_.addPairs(stream_, seenRows_, index_.findKey(stream_, seenRows_));
      }
    }
    emitSeen(output);
    sides_ = {};
  }

  void persist(Archive& archive) override { archive(index_, slots_); }

 private:
  using Gives = LookUpPlan::Gives;

  static std::array<ColumnSet, 2> keptOf(const LookUpPlan& plan, ColumnSet used) {
    used.resize(plan.condition.schemas[0].size() + plan.condition.schemas[1].size());
    return splitColumns(used, plan.condition.schemas[0].size());
  }

  void forgetVersion(Output& output) {
    emitSeen(output);
    for (const Slot slot : std::exchange(slots_, {})) index_.erase(table_, slot);
    index_.clearPairs();
  }

  void emitSeen(Output& output) {
    index_.filterPairs(output);
    const Selection& paired = index_.pairs[stream_];
    Selection rows;
    Selection partners;
    for (std::size_t pair = 0; nextRow_ < seenRows_; ++nextRow_) {
      const bool isMatched = pair < paired.size() && paired[pair] == nextRow_;
      for (; pair < paired.size() && paired[pair] == nextRow_; ++pair) {
        if (!plan_.givesPairs()) continue;
        rows.push_back(nextRow_);
        partners.push_back(index_.pairs[table_][pair]);
      }
      if (isMatched ? plan_.gives != Gives::Matched : plan_.gives == Gives::Pairs || plan_.gives == Gives::Matched)
        continue;
      rows.push_back(nextRow_);
      partners.push_back(kNoSlot);
    }
    index_.clearPairs();
    if (!rows.empty()) output.emit(batchOf(rows, partners));
  }

  Batch batchOf(const Selection& rows, const Selection& partners) {
    const std::size_t leftWidth = plan_.condition.schemas[0].size();
    for (const std::size_t index : results_.kept()) {
      const std::size_t side = index < leftWidth ? 0 : 1;
      const std::size_t own = index - side * leftWidth;
      Column& column = results_.column(index);
      if (side == stream_) {
        column.appendRows(sides_[stream_].column(own), rows);
        continue;
      }
      for (const Slot& partner : partners) {
        if (partner == kNoSlot) {
          column.appendNull();
        } else {
          index_.rows(table_).appendValues({&partner, 1}, own, column);
        }
      }
    }
    results_.appendIntervals(sides_[stream_], rows);
    return results_.take();
  }

  LookUpPlan plan_;
  std::size_t table_;
  std::size_t stream_;
  std::array<Batch, 2> sides_;
  /// Of the stream's batch: the rows that have been emitted or dropped, and those that have their pairs.
  std::uint32_t nextRow_ = 0;
  std::uint32_t seenRows_ = 0;
  JoinIndex index_;
  std::vector<Slot> slots_;
  BatchBuilder results_;
};

LookUpPlan::Gives whatLookUpGives(const Call& call, std::size_t table) {
  using Gives = LookUpPlan::Gives;
  if (call.kind == "JOIN") return Gives::Pairs;
  if (call.kind == "LEFTJOIN" && table == 1) return Gives::PairsOrNulls;
  if (call.kind == "ENRICH" && table == 0 && call.find("group_by") == nullptr)
    return call.flag("outer", false) ? Gives::PairsOrNulls : Gives::Pairs;
  if ((call.kind == "EXISTENCE" || call.kind == "SEMIJOIN") && table == 1)
    return call.get("type").asChoice({"EXISTS", "NOT_EXISTS"}) == 0 ? Gives::Matched : Gives::Unmatched;
  call.fail("a stream can only look rows up in a table with reload=true: by an inner or left join, EXISTS or IN");
}

}  // namespace

PlanNode asLookUp(const Call& call, const PlanNode& bound, std::size_t table) {
  const LookUpPlan::Gives gives = whatLookUpGives(call, table);
  const Stream& stream = call.inputs[1 - table];
  PlanNode node = call.node();
  node.identity += call.kind + std::to_string(table);
  node.kind = "LOOKUP";
  node.outputs = bound.outputs;
  const Literal* text = call.find("predicate");
  const ExpressionPtr predicate =
      text != nullptr ? call.predicate(*text, sideBySide(call.input(0), call.input(1))) : conjunctionOf({});
  const LookUpPlan plan{JoinCondition(predicate, node), node.outputs[0].schema, gives, table, call.kind != "SEMIJOIN"};

  const std::size_t offset = table == 0 ? call.input(0).schema.size() : 0;
  node.outputs[0].ends = plan.keepsEnds ? withColumnsMoved(stream.info.ends, offset) : EndShape{};
  node.endHandling = plan.keepsEnds ? EndHandling::Copies : EndHandling::Consumes;
  node.times.resize(plan.output.size());
  std::ranges::copy(timesOf(stream), node.times.begin() + static_cast<std::ptrdiff_t>(offset));
  node.inputs = versionsOf(call.inputs[table]);
  const auto portOf = [table, first = node.inputs.size()](std::size_t side) { return first + (side == table ? 0 : 1); };
  node.inputs.insert(node.inputs.end(), {call.inputs[table], stream});
  for (InputColumn& read : node.reads) read.input = portOf(read.input);
  node.copiesColumnsOf(portOf(0));
  if (plan.givesPairs()) node.copiesColumnsOf(portOf(1));
  node.keys.clear();
  node.makeOperator = [plan](const ColumnUse& use) { return std::make_unique<LookUp>(plan, use.outputs[0]); };
  return node;
}

}  // namespace nostos
