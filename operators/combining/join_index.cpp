#include "operators/combining/join_index.h"

#include <algorithm>

namespace nostos {

JoinIndex::Side::Side(const JoinCondition& condition, std::size_t side, ColumnSet kept)
    : keys(condition, side),
      leavesInOrder(condition.leavesInOrder[side]),
      rows(condition.schemas[side], condition.withThoseTested(std::move(kept), side)) {}

JoinIndex::JoinIndex(const JoinCondition& condition, std::array<ColumnSet, 2> kept)
    : leftWidth_(condition.schemas[0].size()),
      test_(condition),
      sides_{Side(condition, 0, std::move(kept[0])), Side(condition, 1, std::move(kept[1]))},
      table_(condition.keyTypes()) {}

void JoinIndex::begin(const Input& input, Output& output) {
  for (std::size_t index = 0; index < 2; ++index) {
    Side& side = sides_[index];
    side.batch = &input.batch(index);
    side.fromBatch = false;
    if (side.batch->empty()) continue;
    if (side.leavesInOrder) side.rows.borrowFrom(*side.batch);
    side.keys.evaluate(*side.batch, output);
  }
}

void JoinIndex::addPairsOfBatch(std::size_t side, std::uint32_t& row, std::uint32_t end, std::size_t mostPairs) {
  // Locals, because the compiler must assume that writing a pair changes any member.
  const Keys& keys = sides_[side].keys;
  const Chains& links = sides_[1 - side].links;
  Selection own = std::move(pairs[side]);
  Selection others = std::move(pairs[1 - side]);
  constexpr std::uint32_t kRowsAtOnce = 8192;
  end = std::min(end, row + kRowsAtOnce);
  found_.resize(end);
  // No stored row has a null or NaN in its key, so such a key is never found.
  table_.findAll(keys, row, end, found_.data());
  const KeyId* found = found_.data();
  const std::array<Chain, 2>* chains = chains_.data();
  own.reserve(own.size() + end - row);
  others.reserve(others.size() + end - row);
  std::uint32_t at = row;
  for (; at < end && own.size() < mostPairs; ++at) {
    if (found[at] == kNoKey) continue;
    const Chain chain = chains[found[at]][1 - side];
    for (Slot other = chain.first; other != kNoSlot; other = other == chain.last ? kNoSlot : links.next(other)) {
      own.push_back(at);
      others.push_back(other);
    }
  }
  row = at;
  pairs[side] = std::move(own);
  pairs[1 - side] = std::move(others);
}

Slot JoinIndex::insert(std::size_t side, std::size_t row) {
  Side& to = sides_[side];
  if (table_.isLarge()) {
    constexpr std::size_t kFar = 12;
    constexpr std::size_t kNear = 5;
    prefetch(chains_, table_.guess(to.keys, row + kFar));
    if (const KeyId soon = table_.guess(to.keys, row + kNear); soon < chains_.size()) {
      to.links.prefetchLinks(chains_[soon][side].last);
      sides_[1 - side].links.prefetchLinks(chains_[soon][1 - side].first);
    }
  }
  const Slot slot = to.rows.add(*to.batch, row);
  const KeyId key = entryFor(to.keyOf, slot) = canMatch(side, row) ? table_.insert(to.keys, row) : kNoKey;
  if (key != kNoKey) to.links.append(entryFor(chains_, key)[side], slot);
  return slot;
}

void JoinIndex::prefetchErase(std::size_t side, Slot slot, int stage) const {
  const Side& from = sides_[side];
  if (slot >= from.keyOf.size()) return;
  if (stage == 0) {
    prefetch(from.keyOf, slot);
    from.links.prefetchLinks(slot);
  } else if (stage == 1) {
    prefetch(chains_, from.keyOf[slot]);
    table_.prefetchKey(from.keyOf[slot]);
    if (from.links.has(slot)) from.links.prefetchLinks(from.links.next(slot));
  } else {
    table_.prefetchSlot(from.keyOf[slot]);
  }
}

void JoinIndex::erase(std::size_t side, Slot slot) {
  Side& from = sides_[side];
  from.erased.push_back(slot);
  const KeyId key = std::exchange(from.keyOf[slot], kNoKey);
  if (key == kNoKey) return;
  from.links.remove(chains_[key][side], slot);
  if (chains_[key][0].empty() && chains_[key][1].empty()) table_.erase(key);
}

void JoinIndex::appendColumn(std::size_t column, Column& to) const {
  const std::size_t index = column < leftWidth_ ? 0 : 1;
  const Side& side = sides_[index];
  column -= index * leftWidth_;
  if (side.fromBatch) {
    to.appendRows(side.batch->column(column), pairs[index]);
  } else {
    side.rows.appendValues(pairs[index], column, to);
  }
}

void JoinIndex::filterPairs(Output& output) {
  test_.filter([this](std::size_t column, Column& to) { appendColumn(column, to); }, output, pairs[0], pairs[1]);
}

void JoinIndex::appendPairs(BatchBuilder& to) const {
  if (pairs[0].empty()) return;
  for (const std::size_t column : to.kept()) appendColumn(column, to.column(column));
}

void JoinIndex::clearPairs() {
  for (Selection& rows : pairs) rows.clear();
  for (Side& side : sides_) {
    for (const Slot slot : side.erased) side.rows.release(slot);
    side.erased.clear();
  }
}

void JoinIndex::persist(Archive& archive) {
  for (Side& side : sides_) archive(side.rows, side.links, side.keyOf, side.erased);
  archive(table_, chains_);
}

}  // namespace nostos
