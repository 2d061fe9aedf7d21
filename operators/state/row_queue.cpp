#include "operators/state/row_queue.h"

#include "nostos/error.h"

namespace nostos {
namespace {

template <class T>
void dropFront(Buffer<T>& values, std::size_t count) {
  if (values.empty()) return;
  values.resize(std::copy(values.begin() + count, values.end(), values.begin()) - values.begin());
}

}  // namespace

RowQueue::RowQueue(const Schema& schema, const ColumnSet& kept) {
  for (std::size_t index = 0; index < schema.size(); ++index) {
    columns_.emplace_back(schema[index].type);
    if (kept[index]) kept_.push_back(index);
  }
}

void RowQueue::append(std::span<const ColumnPtr> columns, std::size_t rows) {
  end_ += static_cast<std::int64_t>(rows);
  if (end_ - base_ > UINT32_MAX) throw LimitError("a window holds more than two billion rows");
  for (const std::size_t index : kept_) {
    Column& to = columns_[index];
    if (columns[index]) {
      to.appendRange(*columns[index], 0, rows);
    } else {
      to.words.resize(end_ - base_);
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
    const std::int64_t chars = column.type == Type::String ? column.words[dropped - 1] : 0;
    dropFront(column.words, dropped);
    dropFront(column.nulls, dropped);
    if (chars == 0) continue;
    dropFront(column.chars, chars);
    for (std::int64_t& end : column.words) end -= chars;
  }
  base_ = first_;
}

void RowQueue::persist(Archive& archive) {
  if (!archive.measuring()) closeUp();
  archive(base_, first_, end_);
  for (const std::size_t index : kept_) archive(columns_[index]);
}

}  // namespace nostos
