#include "operators/state/row_store.h"

#include "nostos/large_state.h"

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
  } else {
    slot = free_.back();
    free_.pop_back();
  }
  std::size_t at = slot * columns_.size();
  for (const std::size_t index : columns_) {
    const Column& column = batch.column(index);
    const bool null = column.isNull(row);
    anyNull_ = anyNull_ || null;
    // Another core has most often just written the batch, so each line that is not read saves a miss.
    words_[at] = column.type == Type::String ? 0 : column.words[row];
    nulls_[at++] = null ? 1 : 0;
  }
  if (textColumns_.empty()) return slot;
  if (borrows_) {
    ++lenders_.back().rows;
    words_[cell(slot, textColumns_[0])] =
        ~((firstLender_ + std::ssize(lenders_) - 1) << 32U | static_cast<std::int64_t>(row));
    return slot;
  }
  words_[cell(slot, textColumns_[0])] = 0;
  at = slot * textColumns_.size();
  if (at >= texts_.size()) texts_.resize(slotLimit_ * textColumns_.size());
  for (const std::size_t index : textColumns_) texts_[at++] = batch.column(index).text(row);
  return slot;
}

void RowStore::borrowFrom(const Batch& batch) {
  constexpr std::size_t kWorthBorrowing = 256;
  if (borrows_ && lenders_.back().rows == 0) lenders_.pop_back();
  if (firstLender_ > INT32_MAX / 2) copyLoans();
  borrows_ = !textColumns_.empty() && batch.size() >= kWorthBorrowing;
  if (!borrows_) return;
  Lender& lender = lenders_.emplace_back();
  for (const std::size_t column : textColumns_) lender.texts.push_back(batch.columns[column]);
}

void RowStore::giveBack(Slot slot) {
  const std::int64_t loan = loanOf(slot);
  if (loan < 0) return;
  words_[cell(slot, textColumns_[0])] = 0;
  --lenders_[(loan >> 32U) - firstLender_].rows;
  for (; lenders_.size() > (borrows_ ? 1 : 0) && lenders_.front().rows == 0; ++firstLender_) lenders_.pop_front();
}

void RowStore::copyLoans() {
  texts_.resize(slotLimit_ * textColumns_.size());
  borrows_ = false;
  for (Slot slot = 0; slot < slotLimit_ && !lenders_.empty(); ++slot) {
    if (loanOf(slot) < 0) continue;
    for (const std::size_t column : textColumns_)
      texts_[slot * textColumns_.size() + positions_[column]] = text(slot, column);
    giveBack(slot);
  }
  lenders_.clear();
  firstLender_ = 0;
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
    constexpr std::size_t kAhead = 12;
    for (std::size_t i = 0; i < slots.size(); ++i) {
      if (i + kAhead < slots.size()) {
        prefetchRow(slots[i + kAhead]);
        prefetch(texts_, slots[i + kAhead] * textColumns_.size() + positions_[column]);
      }
      appendValue(slots[i], column, to);
    }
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

void RowStore::persist(Archive& archive) {
  if (archive.measuring()) {
    for (const Lender& lender : lenders_) {
      for (const ColumnPtr& texts : lender.texts)
        archive.addUnsaved(texts->chars.size() + texts->size() * sizeof(std::int64_t));
    }
    return archive(slotLimit_, anyNull_, words_, nulls_, texts_, free_);
  }
  archive(slotLimit_, anyNull_);
  if (archive.loading()) {
    archive(words_, nulls_, texts_, free_);
    for (Slot slot = 0; !textColumns_.empty() && slot < slotLimit_; ++slot) words_[cell(slot, textColumns_[0])] = 0;
    return;
  }
  archive(words_, nulls_);
  // Borrowed texts are saved as if they had been copied.
  archive.length(slotLimit_ * textColumns_.size());
  std::string copy;
  for (Slot slot = 0; slot < slotLimit_; ++slot) {
    const bool hasTexts = !textColumns_.empty() && (loanOf(slot) >= 0 || slot * textColumns_.size() < texts_.size());
    for (const std::size_t column : textColumns_) archive(copy = hasTexts ? text(slot, column) : "");
  }
  archive(free_);
}

}  // namespace nostos
