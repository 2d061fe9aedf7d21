// A stable sort by one column of times, which spills sorted runs to a file and merges them.
#pragma once

#include <queue>

#include "nostos/column.h"
#include "nostos/files.h"

namespace nostos {

class RowSorter {
 public:
  /// Keeps the columns in `kept`, and about `budget` bytes of them in memory.
  RowSorter(const Schema& schema, ColumnSet kept, std::size_t timeColumn, std::size_t budget);

  void add(const std::vector<Column>& columns, std::size_t rows);
  /// Ends the adding.
  void sort();

  /// Rows that are next in order. They are good until `take`.
  struct Rows {
    const std::vector<Column>* columns = nullptr;
    std::size_t begin = 0;
    std::size_t end = 0;
  };
  /// None at the end.
  Rows next() const;
  /// Takes the first `count` of them.
  void take(std::size_t count);

 private:
  /// A sorted run: the block that is in memory, and where in the file its later ones stand.
  struct Run {
    std::vector<Column> block;
    std::size_t row = 0;
    std::uint64_t offset = 0;
    std::uint64_t end = 0;
  };
  /// A run's next time, and the run. An earlier run wins a tie, which keeps the sort stable.
  using Head = std::pair<Time, std::size_t>;

  std::vector<Column> emptyColumns() const;
  std::vector<Column> gathered(std::span<const std::uint32_t> rows) const;
  Selection order() const;
  void spill();
  void advance(std::size_t run);

  Schema schema_;
  ColumnSet kept_;
  std::size_t timeColumn_;
  std::size_t budget_;
  std::vector<Column> held_;
  std::size_t heldBytes_ = 0;
  Descriptor file_;
  std::uint64_t fileSize_ = 0;
  std::vector<Run> runs_;
  std::priority_queue<Head, std::vector<Head>, std::greater<>> waiting_;
  std::optional<std::size_t> current_;
};

}  // namespace nostos
