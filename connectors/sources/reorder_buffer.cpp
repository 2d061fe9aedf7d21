#include "connectors/sources/reorder_buffer.h"

#include <algorithm>

#include "nostos/text.h"

namespace nostos {

std::vector<Column> columnsAs(const Schema& schema, const std::vector<std::string>& savedNames,
                              const std::vector<Column>& saved, std::size_t rows) {
  std::vector<Column> columns;
  for (const Field& field : schema) {
    auto name = std::ranges::find(savedNames, field.name);
    if (name == savedNames.end())
      name = std::ranges::find_if(savedNames, [&](const std::string& each) { return sameName(each, field.name); });
    const std::size_t position = name - savedNames.begin();
    const Column* from = position < saved.size() && saved[position].size() == rows ? &saved[position] : nullptr;
    Column& column = columns.emplace_back(field.type);
    const bool isWhole = from != nullptr && isIntegral(from->type);
    if (from != nullptr && (from->type == field.type || (isWhole && isIntegral(field.type)))) {
      column = *from;
      column.type = field.type;
      continue;
    }
    for (std::size_t row = 0; row < rows; ++row) {
      if (isWhole && field.type == Type::Double && !from->isNull(row)) {
        column.appendReal(static_cast<double>(from->integer(row)));
      } else {
        column.appendNull();
      }
    }
  }
  return columns;
}

void ReorderBuffer::mapColumns(const std::vector<std::string>& savedNames, const Schema& schema) {
  std::size_t rows = 0;
  for (const Column& column : columns_) rows = std::max(rows, column.size());
  columns_ = columnsAs(schema, savedNames, columns_, rows);
}

ReorderBuffer::ReorderBuffer(const Schema& schema, const ColumnSet& kept) {
  for (std::size_t i = 0; i < schema.size(); ++i) {
    columns_.emplace_back(schema[i].type);
    if (kept[i]) kept_.push_back(i);
  }
}

void ReorderBuffer::add(const Batch& from, std::span<const std::uint32_t> rows) {
  std::size_t stored = columns_[kept_[0]].size();
  for (const std::size_t i : kept_) columns_[i].appendRows(from.column(i), rows);
  for (const std::uint32_t row : rows) {
    heap_.push_back({from.start(row), stored++, from.end(row)});
    std::ranges::push_heap(heap_, std::greater{});
  }
}

Batch ReorderBuffer::takeThrough(Time time) {
  Selection rows;
  Column starts(Type::Timestamp);
  Column ends(Type::Timestamp);
  for (; !heap_.empty() && heap_.front().start <= time; heap_.pop_back()) {
    std::ranges::pop_heap(heap_, std::greater{});
    rows.push_back(static_cast<std::uint32_t>(heap_.back().row));
    starts.appendInteger(heap_.back().start);
    ends.appendInteger(heap_.back().end);
  }
  if (rows.empty()) return {};
  Batch batch{.columns = std::vector<ColumnPtr>(columns_.size()), .starts = share(std::move(starts))};
  if (std::ranges::any_of(ends.words, [](Time end) { return end != kInfinity; })) batch.ends = share(std::move(ends));
  for (const std::size_t i : kept_) {
    Column column(columns_[i].type);
    column.appendRows(columns_[i], rows);
    batch.columns[i] = share(std::move(column));
  }
  if (columns_[kept_[0]].size() > 2 * heap_.size()) dropTakenRows();
  return batch;
}

void ReorderBuffer::dropTakenRows() {
  // Sorted entries are still a heap, and renumbering them keeps equal starts in order of arrival.
  std::ranges::sort(heap_);
  Selection rows;
  for (Entry& entry : heap_) rows.push_back(static_cast<std::uint32_t>(std::exchange(entry.row, rows.size())));
  for (const std::size_t i : kept_) {
    Column column(columns_[i].type);
    column.appendRows(columns_[i], rows);
    columns_[i] = std::move(column);
  }
}

std::size_t ReorderBuffer::bytes() const {
  std::size_t total = heap_.size() * sizeof(Entry);
  for (const std::size_t i : kept_) total += columns_[i].size() * sizeof(std::int64_t) + columns_[i].chars.size();
  return total;
}

}  // namespace nostos
