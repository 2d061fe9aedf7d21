// Two ways to keep the merge of a group's panes as they come and go. A pane is a slot with rows that end together.
// Neither subtracts, and both merge in an order that depends on the rows alone.
//
// Two stacks, for a sum over the panes 5, 2, 7, oldest first. The back holds them as they came, and their sum. When
// the 5 must leave, the back is turned into the front, where each pane holds itself plus all newer ones:
//
//                    front     back     total
//     at first                 5 2 7    14
//     5 leaves       9 7                9
//     4 comes        9 7       4        9 + 4
//     2 leaves       7         4        7 + 4
//
// Each pane is turned once, so it costs a constant. If panes leave in any order they are the leaves of a tree, in
// which each node merges its children. When the 2 leaves, only the nodes above it are merged again:
//
//          18                  16
//       7      11    ->     5      11
//      5 2    7  4         5 -    7  4
#pragma once

#include <vector>

#include "operators/aggregates/aggregator.h"
#include "operators/state/chains.h"

namespace nostos {

class SlotPool {
 public:
  static constexpr Slot kEmpty = 0;
  static constexpr Slot kScratch = 1;

  /// It may still hold an earlier partial result.
  Slot take() {
    if (free_.empty()) return limit_++;
    const Slot slot = free_.back();
    free_.pop_back();
    return slot;
  }
  void release(Slot slot) { free_.push_back(slot); }

  void persist(Archive& archive) { archive(free_, limit_); }

 private:
  std::vector<Slot> free_;
  Slot limit_ = kScratch + 1;
};

/// For panes that leave in the order they came, at a constant cost for each. Every pane in the front holds the merge
/// of itself with the newer ones there. When the front runs out, the back becomes the front.
class TwoStacks {
 public:
  struct Group {
    Chain panes;
    Slot firstInBack = kNoSlot;
    /// The merge of the back but for its newest pane, which may still grow.
    Slot sealed = kNoSlot;
  };

  static bool mayGrow(const Group& group, Slot pane) {
    return group.firstInBack != kNoSlot && pane == group.panes.last;
  }
  static void grew(auto& /*steps*/, KeyId /*id*/, Group& /*group*/, Slot /*pane*/) {}

  void insert(auto& steps, KeyId id, Group& group, Slot pane) {
    if (group.firstInBack == kNoSlot) {
      group.firstInBack = pane;
    } else {
      const Slot older = group.sealed == kNoSlot ? SlotPool::kEmpty : group.sealed;
      if (group.sealed == kNoSlot) group.sealed = slots.take();
      steps.step(Aggregator::Kind::Merge, id, group.sealed, older, group.panes.last);
    }
    links_.append(group.panes, pane);
  }

  void remove(auto& steps, KeyId id, Group& group, Slot pane) {
    if (pane == group.firstInBack) {
      for (Slot newer = group.panes.last; newer != pane && links_.previous(newer) != pane;
           newer = links_.previous(newer)) {
        steps.step(Aggregator::Kind::Merge, id, links_.previous(newer), links_.previous(newer), newer);
      }
      group.firstInBack = kNoSlot;
      if (group.sealed != kNoSlot) slots.release(std::exchange(group.sealed, kNoSlot));
    }
    links_.remove(group.panes, pane);
  }

  /// The slot with the merge of all panes, or none if the group is empty.
  static Slot total(auto& steps, KeyId id, Group& group) {
    if (group.firstInBack == kNoSlot) return group.panes.first;
    Slot merged = group.panes.last;
    for (const Slot older : {group.sealed, group.panes.first == group.firstInBack ? kNoSlot : group.panes.first}) {
      if (older != kNoSlot)
        steps.step(Aggregator::Kind::Merge, id, SlotPool::kScratch, older, std::exchange(merged, SlotPool::kScratch));
    }
    return merged;
  }

  void prefetchPane(Slot pane) const { links_.prefetchLinks(pane); }
  void prefetchNext(Slot pane) const {
    if (links_.has(pane)) links_.prefetchLinks(links_.next(pane));
  }
  void persist(Archive& archive) { archive(slots, links_); }

  SlotPool slots;

 private:
  Chains links_;
};

/// For panes that leave in any order, at a logarithmic cost for each.
class PaneTree {
 public:
  struct Group {
    /// Node n merges nodes 2n and 2n + 1. The second half are the leaves: panes, or the empty slot.
    std::vector<Slot> nodes;
    std::vector<std::uint32_t> freeLeaves;
    void persist(Archive& archive) { archive(nodes, freeLeaves); }
  };

  static bool mayGrow(const Group& /*group*/, Slot /*pane*/) { return true; }
  void grew(Aggregator& steps, KeyId id, Group& group, Slot pane) { setLeaf(steps, id, group, leafOf_[pane], pane); }
  void insert(Aggregator& steps, KeyId id, Group& group, Slot pane);
  void remove(Aggregator& steps, KeyId id, Group& group, Slot pane);
  static Slot total(Aggregator& /*steps*/, KeyId /*id*/, Group& group) {
    return group.nodes.empty() ? kNoSlot : group.nodes[1];
  }

  void prefetchPane(Slot pane) const { prefetch(leafOf_, pane); }
  static void prefetchNext(Slot /*pane*/) {}
  void persist(Archive& archive) { archive(slots, leafOf_); }

  SlotPool slots;

 private:
  static void setLeaf(Aggregator& steps, KeyId id, Group& group, std::uint32_t leaf, Slot slot);
  void widen(Aggregator& steps, KeyId id, Group& group);

  std::vector<std::uint32_t> leafOf_;
};

}  // namespace nostos
