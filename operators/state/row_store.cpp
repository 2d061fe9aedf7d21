#include "operators/state/row_store.h"

namespace nostos {

RowStore::RowStore(const Schema& schema, const ColumnSet& kept) : cells_(schema.size()), positions_(schema.size()) {
  for (std::size_t column = 0; column < schema.size(); ++column) {
    if (!kept[column]) continue;
    cells_[column] = columns_.size();
    columns_.push_back(column);
    if (schema[column].type != Type::String) continue;
    positions_[column] = textColumns_.size();
    textColumns_.push_back(column);
  }
}

Slot RowStore::add(const Batch& batch, std::size_t row) {
  auto slot = static_cast<Slot>(slotLimit_);
  if (free_.empty()) {
    ++slotLimit_;
    words_.resize(slotLimit_ * columns_.size());
    nulls_.resize(words_.size());
    if (!textColumns_.empty()) texts_.resize(slotLimit_ * textColumns_.size());
  } else {
    slot = free_.back();
    free_.pop_back();
  }
  std::size_t at = slot * columns_.size();
  for (const std::size_t index : columns_) {
    const Column& column = batch.column(index);
    const bool null = column.isNull(row);
    anyNull_ = anyNull_ || null;
    words_[at] = column.words[row];
    nulls_[at++] = null ? 1 : 0;
  }
  at = slot * textColumns_.size();
  for (const std::size_t index : textColumns_) texts_[at++] = batch.column(index).text(row);
  return slot;
}

void RowStore::appendText(Slot slot, std::size_t column, Column& to) const {
  if (isNull(slot, column)) {
    to.appendNull();
  } else {
    to.appendText(text(slot, column));
  }
}

void RowStore::appendValues(std::span<const Slot> slots, std::size_t column, Column& to) const {
  if (to.type == Type::String || anyNull_ || to.hasNulls()) {
    for (const Slot slot : slots) appendValue(slot, column, to);
    return;
  }
  to.words.resize(to.size() + slots.size());
  std::int64_t* __restrict out = to.words.end() - slots.size();
  const std::int64_t* first = words_.data() + cells_[column];
  const std::size_t stride = columns_.size();
  for (const Slot slot : slots) *out++ = first[slot * stride];
}

void RowStore::appendRow(Slot slot, BatchBuilder& to) const {
  for (const std::size_t column : to.kept()) {
    if (column < cells_.size()) appendValue(slot, column, to.column(column));
  }
}

void RowStore::persist(Archive& archive) { archive(slotLimit_, anyNull_, words_, nulls_, texts_, free_); }

}  // namespace nostos
