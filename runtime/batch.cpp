#include "nostos/batch.h"

#include "nostos/archive.h"

namespace nostos {
namespace {

/// Applies `copy(to, from)` to every column. The time column usually is the starts, and stays so.
template <class Copy>
Batch copyColumns(const Batch& from, Copy copy) {
  const auto copied = [&](const ColumnPtr& column) -> ColumnPtr {
    if (!column) return nullptr;
    auto to = std::make_shared<Column>(column->type);
    copy(*to, *column);
    return to;
  };
  Batch to{.columns = {}, .starts = copied(from.starts), .ends = copied(from.ends)};
  to.columns.reserve(from.columns.size());
  for (const ColumnPtr& column : from.columns) to.columns.push_back(column == from.starts ? to.starts : copied(column));
  return to;
}

std::size_t bytesOf(const ColumnPtr& column) {
  if (!column) return sizeof column;
  return sizeof(Column) + column->size() * sizeof(std::int64_t) + column->nulls.size() + column->chars.size();
}

void persistColumn(Archive& archive, ColumnPtr& column) {
  if (archive.length(column ? 1 : 0) == 0) return column.reset();
  if (!archive.loading()) return archive(const_cast<Column&>(*column));
  Column loaded;
  archive(loaded);
  column = share(std::move(loaded));
}

Column takeColumn(Column& column) {
  Column taken = std::exchange(column, Column(column.type));
  column.words.reserve(taken.size());
  return taken;
}

}  // namespace

Batch Batch::slice(std::size_t begin, std::size_t end) const {
  if (begin == end) return {};
  if (end - begin == size()) return *this;
  return copyColumns(*this, [&](Column& to, const Column& from) { to.appendRange(from, begin, end); });
}

Batch Batch::gather(std::span<const std::uint32_t> rows) const {
  if (rows.empty()) return {};
  return copyColumns(*this, [&](Column& to, const Column& from) { to.appendRows(from, rows); });
}

std::size_t Batch::bytes() const {
  std::size_t total = sizeof(Batch) + bytesOf(starts) + bytesOf(ends);
  for (const ColumnPtr& column : columns) total += bytesOf(column);
  return total;
}

void Batch::persist(Archive& archive) {
  columns.resize(archive.length(columns.size()));
  for (ColumnPtr& column : columns) persistColumn(archive, column);
  persistColumn(archive, starts);
  persistColumn(archive, ends);
}

BatchBuilder::BatchBuilder(const Schema& schema, const ColumnSet& kept) {
  for (std::size_t i = 0; i < schema.size(); ++i) {
    columns_.emplace_back(schema[i].type);
    if (kept[i]) kept_.push_back(i);
  }
}

void BatchBuilder::appendRange(const Batch& from, std::size_t begin, std::size_t end) {
  if (end - begin == 1) {
    for (const std::size_t i : kept_) columns_[i].appendRow(from.column(i), begin);
    return appendInterval(from.start(begin), from.end(begin));
  }
  if (begin == end) return;
  for (const std::size_t i : kept_) columns_[i].appendRange(from.column(i), begin, end);
  starts_.appendRange(*from.starts, begin, end);
  if (from.ends) return ends_.appendRange(*from.ends, begin, end);
  ends_.words.resize(size(), kInfinity);
}

void BatchBuilder::appendIntervals(const Batch& from, std::span<const std::uint32_t> rows) {
  starts_.appendRows(*from.starts, rows);
  if (from.ends) {
    ends_.appendRows(*from.ends, rows);
  } else {
    ends_.words.resize(size(), kInfinity);
  }
}

Batch BatchBuilder::take() {
  if (size() == 0) return {};
  Batch batch{.columns = std::vector<ColumnPtr>(columns_.size()),
              .starts = share(takeColumn(starts_)),
              .ends = share(takeColumn(ends_))};
  for (const std::size_t i : kept_) batch.columns[i] = share(takeColumn(columns_[i]));
  return batch;
}

}  // namespace nostos
