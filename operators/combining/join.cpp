#include <absl/container/flat_hash_set.h>

#include "nostos/timing.h"
#include "operators/combining/combining.h"
#include "operators/combining/join_forms.h"
#include "operators/expressions/expression.h"
#include "operators/rows/building_blocks.h"
#include "operators/state/exchange.h"
#include "operators/state/lifetimes.h"
#include "operators/state/result_rows.h"

namespace nostos {
namespace {

class alignas(kPartAlignment) Join final : public Operator, public PausingPart {
 public:
  Join(const JoinPlan& plan, const JoinCondition& condition, const ColumnSet& used, bool asPart)
      : asPart_(asPart),
        isTable_(plan.isTable),
        isEndlessTable_(plan.isEndlessTable),
        open_(plan.open),
        deadlines_(plan.bounds),
        index_(condition, splitColumns(used, condition.schemas[0].size())),
        results_(plan.output, used) {}

  void process(const Input& input, Output& output) override {
    const RunPosition from = pausedAt_.value_or(RunPosition{});
    if (!std::exchange(pausedAt_, std::nullopt)) {
      index_.begin(input, output);
      deadlines_.begin(input);
      lifetimes_.learn(input.closes);
    }
    for (std::size_t side = 0; side < 2; ++side) {
      // All rows of a table come first, so later ones of the other side will meet no more partners.
      const Batch& batch = input.batch(side);
      const bool passesBy = !open_ && !batch.empty() &&
                            ((isTable_[1 - side] && batch.start(0) != kBeginning) || meetsOnlyEarlier(side, batch));
      passing_[side] = passesBy ? &batch : nullptr;
      if (passesBy) index_.readFromBatch(side);
    }
    for (std::size_t position = from.run; position < input.runs.size(); ++position) {
      const RowRun& run = input.runs[position];
      const Batch& batch = input.batch(run.port);
      std::uint32_t row = position == from.run ? std::max(from.row, run.begin) : run.begin;
      while (passing_[run.port] != nullptr && !asPart_ && lifetimes_.nextEnd() == kInfinity && row < run.end) {
        index_.addPairsOfBatch(run.port, row, run.end, std::max(output.batchRows(), kPairsAtOnce));
        emitPairs(output);
      }
      for (; row < run.end; ++row) {
        if (lifetimes_.nextEnd() <= batch.start(row)) expireThrough(batch.start(row), output);
        enter(run.port, batch, row);
        if (index_.pairs[0].size() >= kPairsAtOnce) emitPairs(output);
        if (!asPart_ || results_.size() < kRowsOfPart) continue;
        emitPairs(output);
        pausedAt_ = {position, row + 1};
        return flush(output);
      }
    }
    expireThrough(std::min(input.heartbeat, kMaxTime), output);
    emitPairs(output);
    flush(output);
  }

  bool isPaused() const override { return pausedAt_.has_value(); }
  const JoinIndex& index() const { return index_; }

  void persist(Archive& archive) override {
    archive(index_, lifetimes_, intervals_[0], intervals_[1], resultsOf_[0], resultsOf_[1], openResults_, results_);
  }

 private:
  struct Interval {
    Time start;
    Time end;
    /// In merged order, for a part of a split join.
    std::int64_t position = 0;
  };

  /// Left rows come first at an instant, so a right row that is forgotten after its own instant need not be kept at
  /// all.
  bool meetsOnlyEarlier(std::size_t side, const Batch& batch) const {
    if (side == 0 || index_.rows(side).size() > 0) return false;
    for (std::size_t row = 0; row < batch.size(); ++row) {
      if (deadlines_.of(side, row) > batch.start(row) + 1) return false;
    }
    return true;
  }

  void flush(Output& output) { results_.flush(output, asPart_ ? share(std::exchange(causes_, Column())) : nullptr); }

  void enter(std::size_t side, const Batch& batch, std::uint32_t row) {
    if (passing_[side] != nullptr) return index_.addPairs(side, row, index_.findKey(side, row));
    if (!index_.canMatch(side, row)) return;
    const Slot slot = index_.insert(side, row);
    entryFor(intervals_[side], slot) = intervalIn(batch, row);
    lifetimes_.add(std::uint64_t{slot} << 1U | side, std::min(batch.end(row), deadlines_.of(side, row)));
    index_.addPairs(side, slot, index_.keyOf(side, slot));
  }

  void expireThrough(Time time, Output& output) {
    while (lifetimes_.nextEnd() <= time) {
      for (int stage = 0; stage < 3 && index_.keys().isLarge(); ++stage) {
        const Lifetimes::Handle soon = lifetimes_.upcoming(12 - 4 * stage);
        index_.prefetchErase(soon & 1U, static_cast<Slot>(soon >> 1U), stage);
      }
      const Time end = lifetimes_.nextEnd();
      const Lifetimes::Handle handle = lifetimes_.pop();
      const std::size_t side = handle & 1U;
      const auto slot = static_cast<Slot>(handle >> 1U);
      if (open_) {
        if (!index_.pairs[0].empty()) emitPairs(output);
        std::vector<Time>& tokens = entryFor(resultsOf_[side], slot);
        for (const Time token : tokens) {
          if (openResults_.erase(token) > 0) results_.close(token, end, output);
        }
        tokens.clear();
      }
      index_.erase(side, slot);
    }
  }

  Interval intervalOf(std::size_t side, Slot row) const {
    return passing_[side] != nullptr ? intervalIn(*passing_[side], row) : intervals_[side][row];
  }
  Interval intervalIn(const Batch& batch, std::size_t row) const {
    return {batch.start(row), batch.end(row), asPart_ ? batch.columns.back()->integer(row) : 0};
  }

  void emitPairs(Output& output) {
    index_.filterPairs(output);
    index_.appendPairs(results_);
    const std::size_t stream = passing_[0] != nullptr ? 0 : 1;
    if (passing_[stream] != nullptr && isEndlessTable_[1 - stream]) {
      results_.appendIntervals(*passing_[stream], index_.pairs[stream]);
    } else {
      appendIntersections();
    }
    index_.clearPairs();
    results_.flushIfFull(output);
  }

  void appendIntersections() {
    for (std::size_t i = 0; i < index_.pairs[0].size(); ++i) {
      const Interval left = intervalOf(0, index_.pairs[0][i]);
      const Interval right = intervalOf(1, index_.pairs[1][i]);
      const Time start = std::max(left.start, right.start);
      if (asPart_) causes_.appendInteger(std::max(left.position, right.position));
      if (!isOpen(left.end) && !isOpen(right.end)) {
        results_.appendInterval(start, std::min(left.end, right.end));
        continue;
      }
      const Time token = results_.open(start);
      openResults_.insert(token);
      if (left.end != kInfinity) closeWith(0, index_.pairs[0][i], token);
      if (right.end != kInfinity) closeWith(1, index_.pairs[1][i], token);
    }
  }

  void closeWith(std::size_t side, Slot slot, Time token) {
    std::vector<Time>& tokens = entryFor(resultsOf_[side], slot);
    // A long-lived row would otherwise collect the results that its partners have closed.
    if (tokens.size() == tokens.capacity()) {
      std::erase_if(tokens, [&](Time other) { return !openResults_.contains(other); });
      tokens.reserve(2 * tokens.size() + 2);
    }
    tokens.push_back(token);
  }

  bool asPart_;
  Column causes_;
  std::optional<RunPosition> pausedAt_;
  std::array<bool, 2> isTable_;
  std::array<bool, 2> isEndlessTable_;
  bool open_;
  Deadlines deadlines_;
  /// For a side whose rows are not stored, its current batch.
  std::array<const Batch*, 2> passing_{};
  JoinIndex index_;
  Lifetimes lifetimes_;
  std::array<std::vector<Interval>, 2> intervals_;
  /// The open results of each stored row. The first of the two rows to leave closes one.
  std::array<std::vector<std::vector<Time>>, 2> resultsOf_;
  absl::flat_hash_set<Time> openResults_;
  ResultRows results_;
};

bool isEndlessTable(const StreamInfo& stream) { return stream.isTable && stream.ends.endless(); }

EndShape joinedShape(const StreamInfo& left, const StreamInfo& right) {
  if (isEndlessTable(right) && !left.isTable) return left.ends;
  if (isEndlessTable(left) && !right.isTable) return withColumnsMoved(right.ends, left.schema.size());
  return endAlike(left.ends, right.ends) ? left.ends
                                         : EndShape{EndShape::Order::Any, left.ends.open || right.ends.open};
}

ExpressionPtr predicateOf(const Call& call) {
  const Literal* text = call.find("predicate");
  return text != nullptr ? call.predicate(*text, sideBySide(call.input(0), call.input(1))) : conjunctionOf({});
}

PlanNode bindJoin(const Call& call) {
  const StreamInfo& left = call.input(0);
  const StreamInfo& right = call.input(1);
  PlanNode node = call.node();
  node.kind = "JOIN";
  StreamInfo& result = node.outputs[0];
  result.schema = sideBySide(left, right);
  if (!left.isTable && !right.isTable) {
    for (Field& field : result.schema) field.isEventTime = false;
  }
  result.ends = joinedShape(left, right);
  result.isTable = left.isTable && right.isTable;
  node.timing = share(Timing{.ports = {{.least = 1}, {.least = 1}}});
  node.endHandling = EndHandling::Consumes;
  node.copiesColumnsOf(0);
  node.copiesColumnsOf(1);
  node.filterTargets = *node.lineage;
  const ExpressionPtr predicate = predicateOf(call);
  const TimeBounds bounds(predicate, node);
  node.times = bounds.timesOfSide(0, node);
  std::ranges::move(bounds.timesOfSide(1, node), std::back_inserter(node.times));
  const auto stays = [&](std::size_t side) { return call.input(side).ends.endless() && bounds.bySide[side].empty(); };
  node.growsWithoutBound = !left.isTable && !right.isTable && (stays(0) || stays(1));
  node.growthHint =
      node.growsWithoutBound
          ? "a join keeps each row until it ends, and an input of this one has no window; put a TIMEWINDOW before it, "
            "or bound each side's time by the other's in its condition"
          : "use shorter windows before the join";
  const JoinPlan plan{result.schema,
                      {left.isTable, right.isTable},
                      {isEndlessTable(left), isEndlessTable(right)},
                      left.ends.open || right.ends.open,
                      bounds};
  const JoinCondition condition(predicate, node);
  setJoinOperator(node, condition,
                  [plan](const JoinCondition& saved, const ColumnUse& use) { return JoinMaker{plan, saved}(use); });
  node.makeOperator = JoinMaker{plan, condition};
  return node;
}

/// The union of the join with the left rows that lack a partner.
PlanNode bindLeftJoin(const Call& call) {
  const Stream matched = Stream::of(bindJoin(call));
  const Stream alone = Stream::of(asExistence(call.node(), predicateOf(call), false));
  std::vector<ExpressionPtr> padded = allColumns(call.input(0).schema);
  for (const Field& field : call.input(1).schema) padded.push_back(constantExpression({}, field.type));
  PlanNode node = partOf(*matched.node, "UNION", matched);
  node.inputs.push_back(Stream::of(asProjection(partOf(node, "MAP", alone), padded, matched.info.schema)));
  return asUnion(std::move(node));
}

}  // namespace

std::unique_ptr<Operator> JoinMaker::operator()(const ColumnUse& use) const {
  const auto make = [*this, used = use.outputs[0]](bool asPart) {
    return std::make_unique<Join>(plan, condition, used, asPart);
  };
  if (!plan.isTable[0] && !plan.isTable[1]) {
    return exchangeByKey({.keys = {condition.keys[0], condition.keys[1]},
                          .used = use.inputs,
                          .fewestThreads = kThreadsForCheapRows,
                          .make = make});
  }
  std::unique_ptr<Join> join = make(false);
  const std::size_t table = plan.isTable[0] ? 0 : 1;
  if (plan.open || !plan.isEndlessTable[table] || plan.isTable[1 - table]) return join;
  const JoinIndex& index = join->index();
  return joinWithTable(std::move(join), index, condition, table, use.outputs[0]);
}

OperatorSpec joinSpec() {
  return {.name = "JOIN",
          .help =
              "The left columns, then the right, for each pair of rows that meets the predicate, over the "
              "intersection of their intervals. Equalities between the sides use a hash table, and a comparison of "
              "their times lets it forget rows.",
          .example =
              "a = TIMEWINDOW({size=[5, 'SECONDS']}, plant)\nb = TIMEWINDOW({size=[1, 'SECONDS']}, plant)\n"
              "jumps = JOIN({predicate='a.machine = b.machine AND b.temp > a.temp + 5'}, a, b)",
          .parameters = {{"predicate", "predicate", "Over the columns of both inputs. Without one, all pairs match."}},
          .minInputs = 2,
          .maxInputs = 2,
          .bind = bindJoin};
}

OperatorSpec leftJoinSpec() {
  OperatorSpec spec = joinSpec();
  spec.name = "LEFTJOIN";
  spec.help = "JOIN, and each left row with nulls for the right columns during any time in which it has no partner.";
  spec.example.replace(spec.example.find("JOIN"), 0, "LEFT");
  spec.bind = bindLeftJoin;
  return spec;
}

}  // namespace nostos
