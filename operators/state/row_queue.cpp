#include "operators/state/row_queue.h"

#include "nostos/error.h"

namespace nostos {
namespace {

template <class T>
void dropFront(Buffer<T>& values, std::size_t count) {
  if (values.empty()) return;
  values.resize(std::copy(values.begin() + count, values.end(), values.begin()) - values.begin());
}

std::int64_t charsBefore(const Column& column, std::size_t place) {
  return column.type == Type::String && place > 0 ? column.words[place - 1] : 0;
}

}  // namespace

RowQueue::RowQueue(const Schema& schema, const ColumnSet& kept) {
  for (std::size_t index = 0; index < schema.size(); ++index) {
    columns_.emplace_back(schema[index].type);
    if (kept[index]) kept_.push_back(index);
  }
}

void RowQueue::append(std::span<const ColumnPtr> columns, std::size_t size, std::span<const std::uint32_t> rows) {
  end_ += std::ssize(rows);
  if (end_ - base_ > UINT32_MAX) throw LimitError("a window holds more than two billion rows");
  for (const std::size_t index : kept_) {
    Column& to = columns_[index];
    if (!columns[index]) {
      to.words.resize(end_ - base_);
    } else if (rows.size() == size) {
      to.appendRange(*columns[index], 0, size);
    } else {
      to.appendRows(*columns[index], rows);
    }
  }
}

void RowQueue::dropBefore(std::int64_t number) {
  constexpr std::int64_t kWorthMoving = 64;
  first_ = number;
  // So no more rows are ever moved than have been dropped.
  if (first_ - base_ >= std::max(end_ - first_, kWorthMoving)) closeUp();
}

void RowQueue::closeUp() {
  const std::size_t dropped = placeOf(first_);
  if (dropped == 0) return;
  for (const std::size_t index : kept_) {
    Column& column = columns_[index];
    const std::int64_t chars = charsBefore(column, dropped);
    dropFront(column.words, dropped);
    dropFront(column.nulls, dropped);
    if (chars == 0) continue;
    dropFront(column.chars, chars);
    for (std::int64_t& end : column.words) end -= chars;
  }
  base_ = first_;
}

void RowQueue::persist(Archive& archive) {
  if (archive.measuring()) {
    // The places of dropped rows are spare room, as a vector has.
    for (const std::size_t index : kept_) {
      const Column& column = columns_[index];
      archive.addUnsaved((end_ - first_) * sizeof(std::int64_t) + column.chars.size() -
                         charsBefore(column, placeOf(first_)));
    }
    return;
  }
  closeUp();
  archive(base_, first_, end_);
  for (const std::size_t index : kept_) archive(columns_[index]);
}

}  // namespace nostos
