// What the joins share: the rows of both sides, hashed by the predicate's equalities, and a test of the rest of it.
#pragma once

#include "operators/combining/join_pairs.h"
#include "operators/state/chains.h"

namespace nostos {

class JoinIndex {
 public:
  /// `kept` are the columns of each side that the caller will read.
  JoinIndex(const JoinCondition& condition, std::array<ColumnSet, 2> kept);

  /// Prepares the keys of the input's rows.
  void begin(const Input& input, Output& output);
  /// Until the next `begin`, pairs name this side's rows by their position in the batch, and none are stored.
  void readFromBatch(std::size_t side) { sides_[side].fromBatch = true; }

  /// The key of a row of the input, or none if no stored row has it.
  KeyId findKey(std::size_t side, std::size_t row) const {
    return canMatch(side, row) ? table_.find(sides_[side].keys, row) : kNoKey;
  }
  bool canMatch(std::size_t side, std::size_t row) const { return !sides_[side].keys.unmatchable(row); }

  /// Stores a row of the input. One that cannot match has no key.
  Slot insert(std::size_t side, std::size_t row);
  KeyId keyOf(std::size_t side, Slot slot) const { return sides_[side].keyOf[slot]; }
  /// The row stops matching. Its values stay until `clearPairs`.
  void erase(std::size_t side, Slot slot);
  /// Loads what erasing a row will touch, in three stages that each find the addresses for the next.
  void prefetchErase(std::size_t side, Slot slot, int stage) const;
  const KeyTable& keys() const { return table_; }
  const RowStore& rows(std::size_t side) const { return sides_[side].rows; }

  /// A side's rows with this key, in order of arrival.
  Slot first(std::size_t side, KeyId key) const { return key == kNoKey ? kNoSlot : chains_[key][side].first; }
  Slot next(std::size_t side, Slot slot) const { return sides_[side].links.next(slot); }

  /// Pairs each of these rows of a side that is read from its batch.
  void addPairsOfBatch(std::size_t side, std::uint32_t& row, std::uint32_t end, std::size_t mostPairs);
  /// Pairs a row with each stored row of the other side that has this key.
  void addPairs(std::size_t side, Slot row, KeyId key) {
    for (Slot other = first(1 - side, key); other != kNoSlot; other = next(1 - side, other)) {
      pairs[side].push_back(row);
      pairs[1 - side].push_back(other);
    }
  }
  bool hasRest() const { return !test_.passesAll(); }
  /// Drops the pairs that fail the rest of the predicate.
  void filterPairs(Output& output);
  /// Appends the values of the pairs to the kept columns, which are the left side's and then the right's.
  void appendPairs(BatchBuilder& to) const;
  void clearPairs();

  void persist(Archive& archive);

  std::array<Selection, 2> pairs;

 private:
  struct Side {
    Side(const JoinCondition& condition, std::size_t side, ColumnSet kept);

    SideKeys keys;
    const Batch* batch = nullptr;
    bool fromBatch = false;
    bool leavesInOrder;
    RowStore rows;
    Chains links;
    std::vector<KeyId> keyOf;
    std::vector<Slot> erased;
  };

  void appendColumn(std::size_t column, Column& to) const;

  std::size_t leftWidth_;
  Buffer<KeyId> found_;
  PairTest test_;
  std::array<Side, 2> sides_;
  KeyTable table_;
  std::vector<std::array<Chain, 2>> chains_;
};

}  // namespace nostos
