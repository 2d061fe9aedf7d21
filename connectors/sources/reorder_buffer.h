// Rows that wait at a source until no earlier one can come.
#pragma once

#include <vector>

#include "nostos/archive.h"
#include "nostos/batch.h"

namespace nostos {

/// Saved columns, matched by name to a schema that may have been edited. What they lack or cannot give is null.
std::vector<Column> columnsAs(const Schema& schema, const std::vector<std::string>& savedNames,
                              const std::vector<Column>& saved, std::size_t rows);

class ReorderBuffer {
 public:
  /// Keeps only the columns in `kept`.
  ReorderBuffer(const Schema& schema, const ColumnSet& kept);

  void add(const Batch& from, std::span<const std::uint32_t> rows);
  /// Takes out the rows that start at `time` or earlier, by start and then by arrival.
  Batch takeThrough(Time time);

  /// kInfinity if no row waits.
  Time earliest() const { return heap_.empty() ? kInfinity : heap_.front().start; }

  std::size_t size() const { return heap_.size(); }
  std::size_t bytes() const;
  void persist(Archive& archive) { archive(columns_, heap_); }
  /// After loading.
  void mapColumns(const std::vector<std::string>& savedNames, const Schema& schema);

 private:
  struct Entry {
    Time start;
    std::size_t row;
    Time end;
    auto operator<=>(const Entry&) const = default;
  };
  void dropTakenRows();

  std::vector<std::size_t> kept_;
  /// In order of arrival, with rows that were already taken among them.
  std::vector<Column> columns_;
  std::vector<Entry> heap_;
};

}  // namespace nostos
