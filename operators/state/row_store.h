// Copies of the rows that an operator keeps, in numbered slots that are reused.
#pragma once

#include <cstdint>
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
  void release(Slot slot) { free_.push_back(slot); }

  std::size_t size() const { return slotLimit_ - free_.size(); }
  /// Every slot is below this.
  std::size_t slotLimit() const { return slotLimit_; }

  bool isNull(Slot slot, std::size_t column) const { return anyNull_ && nulls_[cell(slot, column)] != 0; }
  /// A number's word, as in a Column.
  std::int64_t word(Slot slot, std::size_t column) const { return words_[cell(slot, column)]; }
  const std::string& text(Slot slot, std::size_t column) const {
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
};

}  // namespace nostos
