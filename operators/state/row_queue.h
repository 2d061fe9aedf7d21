// Rows that leave in the order in which they came. They are kept in columns, and copied a batch at a time.
#pragma once

#include "nostos/archive.h"
#include "nostos/batch.h"

namespace nostos {

/// Rows are numbered from 1 as they come. A row's *place* in the columns holds until the next `dropBefore`.
class RowQueue {
 public:
  /// Keeps only the columns in `kept`.
  RowQueue(const Schema& schema, const ColumnSet& kept);

  /// Those ascending rows of columns of that size, which are by position in the schema. For one that is null, the
  /// caller fills the words in.
  void append(std::span<const ColumnPtr> columns, std::size_t size, std::span<const std::uint32_t> rows);
  void dropBefore(std::int64_t number);

  std::int64_t first() const { return first_; }
  std::int64_t end() const { return end_; }
  std::uint32_t placeOf(std::int64_t number) const { return static_cast<std::uint32_t>(number - base_); }
  const Column& column(std::size_t index) const { return columns_[index]; }
  Column& column(std::size_t index) { return columns_[index]; }

  void persist(Archive& archive);

 private:
  void closeUp();

  std::vector<Column> columns_;
  std::vector<std::size_t> kept_;
  /// The numbers of the row in place 0, of the first that has not been dropped, and of the next to come.
  std::int64_t base_ = 1;
  std::int64_t first_ = 1;
  std::int64_t end_ = 1;
};

}  // namespace nostos
