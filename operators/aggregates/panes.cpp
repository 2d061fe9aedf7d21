#include "operators/aggregates/panes.h"

#include <algorithm>

namespace nostos {
namespace {

void mergeChildren(Aggregator& steps, KeyId id, const std::vector<Slot>& nodes, std::size_t node) {
  steps.step(Aggregator::Kind::Merge, id, nodes[node], nodes[2 * node], nodes[2 * node + 1]);
}

}  // namespace

void PaneTree::insert(Aggregator& steps, KeyId id, Group& group, Slot pane) {
  if (group.freeLeaves.empty()) widen(steps, id, group);
  entryFor(leafOf_, pane) = group.freeLeaves.back();
  group.freeLeaves.pop_back();
  setLeaf(steps, id, group, leafOf_[pane], pane);
}

void PaneTree::remove(Aggregator& steps, KeyId id, Group& group, Slot pane) {
  const std::size_t leaves = group.nodes.size() / 2;
  group.freeLeaves.push_back(leafOf_[pane]);
  if (group.freeLeaves.size() < leaves) return setLeaf(steps, id, group, leafOf_[pane], SlotPool::kEmpty);
  for (std::size_t node = 1; node < leaves; ++node) slots.release(group.nodes[node]);
  group = {};
}

void PaneTree::setLeaf(Aggregator& steps, KeyId id, Group& group, std::uint32_t leaf, Slot slot) {
  std::size_t node = group.nodes.size() / 2 + leaf;
  group.nodes[node] = slot;
  while ((node /= 2) > 0) mergeChildren(steps, id, group.nodes, node);
}

void PaneTree::widen(Aggregator& steps, KeyId id, Group& group) {
  const std::size_t before = group.nodes.size() / 2;
  const std::size_t leaves = std::max<std::size_t>(2 * before, 1);
  group.nodes.resize(2 * leaves, SlotPool::kEmpty);
  std::copy_n(group.nodes.begin() + before, before, group.nodes.begin() + leaves);
  for (std::size_t node = leaves - 1; node > 0; --node) {
    if (node >= before) group.nodes[node] = slots.take();
    mergeChildren(steps, id, group.nodes, node);
  }
  for (std::size_t leaf = leaves; leaf > before; --leaf) group.freeLeaves.push_back(leaf - 1);
}

}  // namespace nostos
