#include <algorithm>

#include "operators/combining/combining.h"
#include "operators/combining/join_index.h"
#include "operators/combining/time_bounds.h"
#include "operators/relational/relational.h"
#include "operators/state/lifetimes.h"
#include "operators/state/result_rows.h"

namespace nostos {
namespace {

class SemiJoin final : public Operator {
 public:
  SemiJoin(const JoinCondition& condition, const TimeBounds& bounds, bool wantsPartner, bool rightIsTable,
           const ColumnSet& used)
      : wantsPartner_(wantsPartner),
        rightIsTable_(rightIsTable),
        deadlines_(bounds),
        index_(condition, {used, ColumnSet(condition.schemas[1].size())}),
        results_(condition.schemas[0], used) {}

  void process(const Input& input, Output& output) override {
    index_.begin(input, output);
    deadlines_.begin(input);
    for (const RowRun& run : input.runs) {
      const Batch& batch = input.batch(run.port);
      for (std::uint32_t row = run.begin; row < run.end; ++row) {
        expireThrough(batch.start(row));
        enter(run.port, row, batch.start(row));
        if (index_.pairs[0].size() >= kPairsAtOnce) decide(output);
      }
    }
    expireThrough(std::min(input.heartbeat, kMaxTime));
    decide(output);
    results_.flush(output);
  }

  void persist(Archive& archive) override { archive(index_, lifetimes_, stored_[0], stored_[1]); }

 private:
  enum class Fate : std::uint32_t { Waiting, Expired, Matched };
  struct Stored {
    Time start = 0;
    /// Tells the row from earlier ones in its slot, whose deadlines may still be to come.
    std::uint32_t generation = 0;
    Fate fate = Fate::Waiting;
  };

  void enter(std::size_t side, std::uint32_t row, Time start) {
    // With equalities alone, one right row stands for all of its key.
    const bool addsNothing = side == 1 && !index_.hasRest() && index_.first(1, index_.findKey(1, row)) != kNoSlot &&
                             deadlines_.of(1, row) == kInfinity;
    if (addsNothing || (!index_.canMatch(side, row) && (side == 1 || wantsPartner_))) return;
    const Slot slot = index_.insert(side, row);
    Stored& stored = entryFor(stored_[side], slot);
    stored = {start, (stored.generation + 1) & kGenerations};
    Time deadline = deadlines_.of(side, row);
    // A table's rows come first, except beside another table.
    if (side == 0 && rightIsTable_) deadline = start == kBeginning ? start + 1 : start;
    if (side == 0 && !wantsPartner_) deadline = std::min(deadline, kMaxTime);
    lifetimes_.add(std::uint64_t{stored.generation} << 33U | std::uint64_t{slot} << 1U | side, deadline);
    index_.addPairs(side, slot, index_.keyOf(side, slot));
  }

  void expireThrough(Time time) {
    while (lifetimes_.nextEnd() <= time) {
      const Time deadline = lifetimes_.nextEnd();
      const Lifetimes::Handle handle = lifetimes_.pop();
      const std::size_t side = handle & 1U;
      const auto slot = static_cast<Slot>(handle >> 1U);
      Stored& stored = stored_[side][slot];
      if (stored.generation != handle >> 33U || stored.fate != Fate::Waiting) continue;
      stored.fate = Fate::Expired;
      index_.erase(side, slot);
      if (side == 0 && !wantsPartner_) expired_.emplace_back(slot, std::max(stored.start, deadline - 1));
    }
  }

  /// The pairs come first, since one of them may be the partner of a row that has expired since.
  void decide(Output& output) {
    index_.filterPairs(output);
    for (std::size_t i = 0; i < index_.pairs[0].size(); ++i) {
      const Slot slot = index_.pairs[0][i];
      const Fate before = std::exchange(stored_[0][slot].fate, Fate::Matched);
      if (before == Fate::Waiting) index_.erase(0, slot);
      if (before == Fate::Matched || !wantsPartner_) continue;
      give(slot, std::max(stored_[0][slot].start, stored_[1][index_.pairs[1][i]].start), output);
    }
    for (const auto& [slot, instant] : expired_) {
      if (stored_[0][slot].fate != Fate::Matched) give(slot, instant, output);
    }
    expired_.clear();
    index_.clearPairs();
  }

  void give(Slot slot, Time instant, Output& output) {
    index_.rows(0).appendRow(slot, results_);
    results_.appendInterval(instant, kInfinity);
    results_.flushIfFull(output);
  }

  static constexpr std::uint32_t kGenerations = ~std::uint32_t{0} >> 1U;

  bool wantsPartner_;
  bool rightIsTable_;
  Deadlines deadlines_;
  JoinIndex index_;
  Lifetimes lifetimes_;
  std::array<std::vector<Stored>, 2> stored_;
  /// Left rows, each with the last instant at which a partner could have come.
  std::vector<std::pair<Slot, Time>> expired_;
  ResultRows results_;
};

PlanNode bindSemiJoin(const Call& call) {
  const bool wantsPartner = call.get("type").asChoice({"EXISTS", "NOT_EXISTS"}) == 0;
  const ExpressionPtr predicate = call.predicate(call.get("predicate"), sideBySide(call.input(0), call.input(1)));
  PlanNode node = endlessNode(call, call.inputs);
  const TimeBounds bounds(predicate, node);
  const bool rightIsTable = call.input(1).isTable;
  node.outputs[0].isTable = call.input(0).isTable && rightIsTable;
  node.copiesColumnsOf(0);
  passesFilters(node);
  node.times = bounds.timesOfSide(0, node);
  node.timing = share(Timing{.waits = wantsPartner ? Timing::Waits::Never : Timing::Waits::ForInstant,
                             .ports = {{.least = 1}, {.least = wantsPartner ? 1 : 0}}});
  node.growsWithoutBound = !rightIsTable && (bounds.bySide[0].empty() || bounds.bySide[1].empty());
  node.growthHint =
      "it keeps each row for as long as a partner can come; bound each side's time by the other's in its condition";
  node.makeOperator = [condition = JoinCondition(predicate, node), bounds, wantsPartner,
                       rightIsTable](const ColumnUse& use) {
    return std::make_unique<SemiJoin>(condition, bounds, wantsPartner, rightIsTable, use.outputs[0]);
  };
  return node;
}

}  // namespace

OperatorSpec semiJoinSpec() {
  return {
      .name = "SEMIJOIN",
      .help =
          "Each left row that ever has a partner on the right, when the first comes. Or each that never has, "
          "when a comparison of the two times in the predicate, or else the end of input, rules one out.",
      .example =
          "a = SELECT({predicate='temp > 90'}, plant)\nb = SELECT({predicate='temp < 80'}, plant)\n"
          "stuck = SEMIJOIN({type='NOT_EXISTS', predicate='b.ts > a.ts AND b.ts < a.ts + duration(\"5min\")'}, a, b)",
      .parameters = {{"type", "word", "'EXISTS' or 'NOT_EXISTS'.", true},
                     {"predicate", "predicate", "Over the columns of both inputs.", true}},
      .minInputs = 2,
      .maxInputs = 2,
      .bind = bindSemiJoin};
}

}  // namespace nostos
