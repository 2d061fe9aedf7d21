#include "nostos/timing.h"
#include "operators/combining/combining.h"
#include "operators/combining/join_index.h"
#include "operators/combining/shown_rows.h"
#include "operators/combining/time_bounds.h"
#include "operators/rows/building_blocks.h"
#include "operators/state/lifetimes.h"

namespace nostos {
namespace {

class Existence final : public Operator {
 public:
  Existence(const JoinCondition& condition, bool wantsPartner, const StreamInfo& right,
            const std::optional<TimeBounds>& bounds, const ColumnSet& used)
      : deadlines_(bounds),
        wantsPartner_(wantsPartner),
        rightIsFixed_(right.isTable && right.ends.endless()),
        rightStays_(right.ends.endless() && (!bounds || bounds->bySide[1].empty())),
        index_(condition, {used, ColumnSet(condition.schemas[1].size())}),
        shown_(condition.schemas[0], used) {}

  void process(const Input& input, Output& output) override {
    index_.begin(input, output);
    if (deadlines_) deadlines_->begin(input);
    walk_.run(
        input,
        [&](std::size_t side, std::size_t row, Lifetimes& lifetimes) {
          if (side == 1 && !index_.canMatch(side, row)) return;
          const Batch& batch = input.batch(side);
          if (!index_.hasRest() && needsNoKeeping(side, batch, row)) return;
          const Slot slot = index_.insert(side, row);
          if (side == 0) {
            enterLeft(slot, output);
          } else {
            countRight(slot, 1, output);
          }
          lifetimes.add(std::uint64_t{slot} << 1U | side, deadlines_ ? deadlines_->of(side, row) : batch.end(row));
          // Nothing can change for this row any more, so its place is free once it has been shown.
          if (side == 0 && rightIsFixed_ && batch.start(row) != kBeginning && batch.end(row) == kInfinity)
            index_.erase(0, slot);
        },
        [&](Lifetimes::Handle handle) {
          const auto slot = static_cast<Slot>(handle >> 1U);
          if (deadlines_) return index_.erase(handle & 1U, slot);
          if ((handle & 1U) == 0) {
            shown_.show(slot, false);
          } else {
            countRight(slot, -1, output);
          }
          index_.erase(handle & 1U, slot);
        },
        [&](Time instant) {
          shown_.settle(instant, index_.rows(0), output);
          index_.clearPairs();
        });
    shown_.flush(output);
  }

  void persist(Archive& archive) override { archive(index_, walk_, shown_, partners_); }

 private:
  /// With equalities alone: a right row whose key has one that stays, and a left row that a table decides at once.
  bool needsNoKeeping(std::size_t side, const Batch& batch, std::size_t row) {
    const auto hasPartner = [&] { return index_.first(1, index_.findKey(side, row)) != kNoSlot; };
    if (side == 1) return rightStays_ && hasPartner();
    const Time start = batch.start(row);
    // What else happens at this instant must leave first.
    if (!rightIsFixed_ || start == kBeginning || isOpen(batch.end(row)) || !shown_.isSettled() ||
        walk_.lifetimes().nextEnd() <= start)
      return false;
    if (hasPartner() == wantsPartner_) shown_.pass(batch, row);
    return true;
  }

  void enterLeft(Slot slot, Output& output) {
    shown_.add(slot);
    const KeyId key = index_.keyOf(0, slot);
    std::int64_t& partners = entryFor(partners_, slot) = index_.first(1, key) != kNoSlot ? 1 : 0;
    if (index_.hasRest()) partners = std::ssize(matches(0, slot, output));
    shown_.show(slot, (partners > 0) == wantsPartner_);
  }

  /// With equalities alone, a key's right rows count as one partner, so only its first and last change anything.
  void countRight(Slot slot, std::int64_t change, Output& output) {
    const bool isOnlyOne = index_.first(1, index_.keyOf(1, slot)) == slot && index_.next(1, slot) == kNoSlot;
    if (!index_.hasRest() && !isOnlyOne) return;
    for (const Slot left : matches(1, slot, output))
      shown_.show(left, ((partners_[left] += change) > 0) == wantsPartner_);
  }

  const Selection& matches(std::size_t side, Slot slot, Output& output) {
    for (Selection& rows : index_.pairs) rows.clear();
    index_.addPairs(side, slot, index_.keyOf(side, slot));
    index_.filterPairs(output);
    return index_.pairs[1 - side];
  }

  /// Set if no row ever ends. Then a row leaves only to be forgotten, and what it has shown or hidden stays so.
  std::optional<Deadlines> deadlines_;
  bool wantsPartner_;
  bool rightIsFixed_;
  bool rightStays_;
  JoinIndex index_;
  SnapshotWalk walk_;
  ShownRows shown_;
  std::vector<std::int64_t> partners_;
};

}  // namespace

PlanNode asExistence(PlanNode node, const ExpressionPtr& predicate, bool wantsPartner) {
  const StreamInfo& left = node.inputs[0].info;
  const StreamInfo& right = node.inputs[1].info;
  if (node.kind != "EXISTENCE") node.detail = "type='NOT_EXISTS', " + node.detail;
  node.kind = "EXISTENCE";
  node.outputs[0].ends = {EndShape::Order::Any, true};
  node.outputs[0].isTable = left.isTable && right.isTable && right.ends.endless();
  node.timing =
      share(Timing{.waits = Timing::Waits::ForInstant, .ports = {{.least = 1}, {.least = wantsPartner ? 1 : 0}}});
  node.endHandling = EndHandling::Consumes;
  node.copiesColumnsOf(0);
  passesFilters(node);
  const std::optional<TimeBounds> bounds =
      left.ends.endless() && right.ends.endless() ? std::optional(TimeBounds(predicate, node)) : std::nullopt;
  const bool isBounded = bounds && !bounds->bySide[0].empty() && !bounds->bySide[1].empty();
  node.growsWithoutBound =
      !right.isTable && !isBounded && (right.ends.endless() || (left.ends.endless() && !left.isTable));
  node.growthHint = node.growsWithoutBound
                        ? "it keeps each row until it ends, and an input has no window; put a TIMEWINDOW before it"
                        : "use shorter windows before it";
  setJoinOperator(node, JoinCondition(predicate, node),
                  [wantsPartner, bounds, right = right](const JoinCondition& condition, const ColumnUse& use) {
                    return std::make_unique<Existence>(condition, wantsPartner, right, bounds, use.outputs[0]);
                  });
  return node;
}

OperatorSpec existenceSpec() {
  return {.name = "EXISTENCE",
          .help = "Each left row during the time in which it has, or lacks, a partner on the right.",
          .example =
              "a = TIMEWINDOW({size=[5, 'SECONDS']}, plant)\nb = TIMEWINDOW({size=[5, 'SECONDS']}, plant)\n"
              "hottest = EXISTENCE({type='NOT_EXISTS', predicate='b.temp > a.temp'}, a, b)",
          .parameters = {{"type", "word", "'EXISTS' or 'NOT_EXISTS'.", true},
                         {"predicate", "predicate", "Over the columns of both inputs.", true}},
          .minInputs = 2,
          .maxInputs = 2,
          .bind = [](const Call& call) {
            return asExistence(call.node(),
                               call.predicate(call.get("predicate"), sideBySide(call.input(0), call.input(1))),
                               call.get("type").asChoice({"EXISTS", "NOT_EXISTS"}) == 0);
          }};
}

}  // namespace nostos
