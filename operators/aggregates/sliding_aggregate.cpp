#include <algorithm>

#include "operators/aggregates/panes.h"
#include "operators/state/exchange.h"
#include "operators/state/lifetimes.h"

namespace nostos {
namespace {

template <class Panes>
class alignas(kPartAlignment) SlidingAggregate final : public Operator {
 public:
  SlidingAggregate(const AggregatePlan& plan, const ColumnSet& used)
      : endsKnown_(!plan.ends.open), aggregator_(plan, used) {
    // It is written for every row, and a tiny block could share a cache line with that of another part.
    changed_.reserve(kPartAlignment);
  }

  void process(const Input& input, Output& output) override {
    const Batch& batch = input.batch();
    aggregator_.begin(batch, output);
    walk_.run(
        input,
        [&](std::size_t /*port*/, std::uint32_t row, Lifetimes& lifetimes) { enter(row, batch.end(row), lifetimes); },
        [&](Lifetimes::Handle handle) { leave(handle >> 32U, static_cast<Slot>(handle)); },
        [&](Time instant) { settle(instant); });
    aggregator_.end();
  }

  void persist(Archive& archive) override { archive(aggregator_, walk_, panes_, groups_, paneGroups_, changed_); }

 private:
  using Kind = Aggregator::Kind;

  struct Group {
    Time result = kNoToken;
    Time newestEnd = kBeginning;
    Slot newest = kNoSlot;
    /// The pane of the rows that never end.
    Slot endless = kNoSlot;
    std::uint64_t changed = 0;
  };

  void enter(std::uint32_t row, Time end, Lifetimes& lifetimes) {
    if (aggregator_.groups.isLarge()) lookAhead(row);
    const KeyId id = aggregator_.groupOf(row);
    Group& group = touch(id);
    typename Panes::Group& panes = entryFor(paneGroups_, id);
    // Whether an open row's end is known yet depends on timing, so in such a stream each row is a pane of its own.
    Slot pane = end == kInfinity ? group.endless : end == group.newestEnd ? group.newest : kNoSlot;
    if (endsKnown_ && pane != kNoSlot && Panes::mayGrow(panes, pane)) {
      aggregator_.step(Kind::Add, id, pane, row, row + 1);
      return panes_.grew(aggregator_, id, panes, pane);
    }
    pane = panes_.slots.take();
    aggregator_.step(Kind::Clear, id, pane);
    aggregator_.step(Kind::Add, id, pane, row, row + 1);
    panes_.insert(aggregator_, id, panes, pane);
    lifetimes.add(std::uint64_t{id} << 32U | pane, end);
    if (end == kInfinity) group.endless = pane;
    group.newest = pane;
    group.newestEnd = end;
  }

  void leave(KeyId id, Slot pane) {
    touch(id);
    panes_.remove(aggregator_, id, paneGroups_[id], pane);
    aggregator_.step(Kind::Expire, id, pane);
    panes_.slots.release(pane);
  }

  /// Each step loads what the next, a few rows later, needs to find its own addresses.
  void lookAhead(std::size_t row) const {
    constexpr std::size_t kFar = 12;
    constexpr std::size_t kNear = 5;
    const Lifetimes::Handle leaving = walk_.lifetimes().upcoming(kFar);
    for (const KeyId id : {aggregator_.guessGroup(row + kFar), static_cast<KeyId>(leaving >> 32U)}) {
      prefetch(groups_, id);
      prefetch(paneGroups_, id);
      aggregator_.groups.prefetchKey(id);
    }
    panes_.prefetchPane(static_cast<Slot>(leaving));
    panes_.prefetchNext(static_cast<Slot>(walk_.lifetimes().upcoming(kNear)));
    if (const KeyId id = aggregator_.guessGroup(row + kNear); id < groups_.size())
      panes_.prefetchPane(groups_[id].newest);
  }

  Group& touch(KeyId id) {
    Group& group = entryFor(groups_, id);
    if (std::exchange(group.changed, 1) == 0) changed_.push_back(id);
    return group;
  }

  void settle(Time instant) {
    if (changed_.size() > 1) aggregator_.groups.sort(changed_);
    // All closes come first, since a full batch may leave in the middle of this instant.
    for (const KeyId id : changed_) {
      if (groups_[id].result != kNoToken) aggregator_.close(groups_[id].result, instant);
    }
    for (const KeyId id : changed_) {
      const Slot total = Panes::total(aggregator_, id, paneGroups_[id]);
      if (total == kNoSlot) {
        groups_[id] = {};
        aggregator_.groups.erase(id);
        continue;
      }
      aggregator_.appendResult(id, total);
      groups_[id].result = aggregator_.results.open(instant);
      groups_[id].changed = 0;
    }
    changed_.clear();
  }

  bool endsKnown_;
  Aggregator aggregator_;
  SnapshotWalk walk_;
  Panes panes_;
  std::vector<Group> groups_;
  std::vector<typename Panes::Group> paneGroups_;
  std::vector<KeyId> changed_;
};

}  // namespace

bool leavesInOrder(const AggregatePlan& plan) {
  const auto isGroupColumn = [&](std::size_t column) { return std::ranges::count(plan.groupBy, column) > 0; };
  return plan.ends.order != EndShape::Order::Any && std::ranges::all_of(plan.ends.partition, isGroupColumn);
}

std::unique_ptr<Operator> makeSlidingAggregate(const AggregatePlan& plan, const ColumnSet& used) {
  if (leavesInOrder(plan)) return std::make_unique<SlidingAggregate<TwoStacks>>(plan, used);
  return std::make_unique<SlidingAggregate<PaneTree>>(plan, used);
}

}  // namespace nostos
