// Copies of the rows that an operator keeps, in numbered slots that are reused.
#pragma once

#include <cstdint>
#include <deque>
#include <span>
#include <string>
#include <vector>

#include "nostos/archive.h"
#include "nostos/batch.h"

namespace nostos {

using Slot = std::uint32_t;
inline constexpr Slot kNoSlot = ~Slot{0};

class RowStore {
 public:
  /// Stores only the columns in `kept`. Columns are still named by their position in the schema.
  RowStore(const Schema& schema, const ColumnSet& kept);

  Slot add(const Batch& batch, std::size_t row);
  /// For rows that leave in the order in which they came. Until the next call, `add` takes rows of this batch alone,
  /// and keeps its texts alive in place of copying them.
  void borrowFrom(const Batch& batch);
  void release(Slot slot) {
    free_.push_back(slot);
    if (!lenders_.empty()) giveBack(slot);
  }
  [[gnu::always_inline]] void prefetchRow(Slot slot) const {
    __builtin_prefetch(words_.data() + slot * columns_.size());
  }

  std::size_t size() const { return slotLimit_ - free_.size(); }
  /// Every slot is below this.
  std::size_t slotLimit() const { return slotLimit_; }

  bool isNull(Slot slot, std::size_t column) const { return anyNull_ && nulls_[cell(slot, column)] != 0; }
  /// A number's word, as in a Column.
  std::int64_t word(Slot slot, std::size_t column) const { return words_[cell(slot, column)]; }
  std::string_view text(Slot slot, std::size_t column) const {
    if (const std::int64_t loan = loanOf(slot); loan >= 0)
      return lenders_[(loan >> 32U) - firstLender_].texts[positions_[column]]->text(static_cast<std::uint32_t>(loan));
    return texts_[slot * textColumns_.size() + positions_[column]];
  }

  void appendValue(Slot slot, std::size_t column, Column& to) const {
    if (to.type == Type::String) return appendText(slot, column, to);
    if (isNull(slot, column)) {
      to.appendNull();
    } else {
      to.appendInteger(word(slot, column));
    }
  }
  void appendValues(std::span<const Slot> slots, std::size_t column, Column& to) const;
  /// Appends the stored row to those kept columns of `to` that lie in the schema.
  void appendRow(Slot slot, BatchBuilder& to) const;

  void persist(Archive& archive);

 private:
  struct Lender {
    std::vector<ColumnPtr> texts;
    std::size_t rows = 0;
  };

  /// A lender's number and a row of it, or else a negative number. Its complement is the word of the first text.
  std::int64_t loanOf(Slot slot) const { return ~word(slot, textColumns_[0]); }
  void giveBack(Slot slot);
  void copyLoans();
  std::size_t cell(Slot slot, std::size_t column) const { return slot * columns_.size() + cells_[column]; }
  void appendText(Slot slot, std::size_t column, Column& to) const;

  std::vector<std::size_t> columns_;
  std::vector<std::size_t> textColumns_;
  /// By schema position: the place among `columns_`, and among `textColumns_`.
  std::vector<std::size_t> cells_;
  std::vector<std::size_t> positions_;

  std::size_t slotLimit_ = 0;
  bool anyNull_ = false;
  Buffer<std::int64_t> words_;
  Buffer<std::uint8_t> nulls_;
  std::vector<std::string> texts_;
  std::vector<Slot> free_;
  std::deque<Lender> lenders_;
  std::int64_t firstLender_ = 0;
  bool borrows_ = false;
};

}  // namespace nostos
