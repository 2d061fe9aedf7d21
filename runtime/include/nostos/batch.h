// What travels on an edge: some rows in columns, and what is known about time.
#pragma once

#include <span>
#include <vector>

#include "nostos/column.h"

namespace nostos {

/// Gives the open rows that carry `token` their end. It is later than their start.
struct Close {
  Time token;
  Time end;
};

/// Rows ordered by start. Copying a batch shares its columns.
struct Batch {
  /// By position in the schema. A column that nothing downstream reads may be null, and a batch without rows may have
  /// no columns at all.
  std::vector<ColumnPtr> columns;
  ColumnPtr starts;
  /// Null if every end is infinite.
  ColumnPtr ends;

  std::size_t size() const { return starts ? starts->size() : 0; }
  bool empty() const { return size() == 0; }
  Time start(std::size_t row) const { return starts->words[row]; }
  Time end(std::size_t row) const { return ends ? ends->words[row] : kInfinity; }
  const Column& column(std::size_t index) const { return *columns[index]; }

  Batch slice(std::size_t begin, std::size_t end) const;
  Batch gather(std::span<const std::uint32_t> rows) const;
  /// Like gather for ascending rows, and free when they are all of them.
  Batch filter(std::span<const std::uint32_t> rows) const { return rows.size() == size() ? *this : gather(rows); }

  std::size_t bytes() const;
  void persist(Archive& archive);
};

/// Collects rows for a batch. Append a value to each kept column, and the row's interval.
class BatchBuilder {
 public:
  /// Builds only the columns in `kept`.
  BatchBuilder(const Schema& schema, const ColumnSet& kept);
  explicit BatchBuilder(const Schema& schema) : BatchBuilder(schema, ColumnSet(schema.size(), true)) {}

  std::size_t size() const { return starts_.size(); }
  /// The positions of the kept columns, ascending.
  std::span<const std::size_t> kept() const { return kept_; }
  Column& column(std::size_t index) { return columns_[index]; }

  void appendInterval(Time start, Time end) {
    starts_.words.push_back(start);
    ends_.words.push_back(end);
  }
  void appendIntervals(const Batch& from, std::span<const std::uint32_t> rows);
  void setEnd(std::size_t row, Time end) { ends_.words[row] = end; }
  /// Copies the values and intervals of rows that have this builder's schema.
  void appendRange(const Batch& from, std::size_t begin, std::size_t end);

  /// Returns the rows so far and starts again.
  Batch take();

 private:
  std::vector<Column> columns_;
  std::vector<std::size_t> kept_;
  Column starts_{Type::Timestamp};
  Column ends_{Type::Timestamp};
};

}  // namespace nostos
