// The sorted runs of a sort that has outgrown memory, in a temporary file.
#pragma once

#include <cstdio>
#include <functional>
#include <memory>

#include "operators/relational/sort_order.h"

namespace nostos {

class SortedRuns {
 public:
  bool empty() const { return runs_.empty(); }

  void beginRun() { runs_.emplace_back(); }
  /// Appends a piece to the newest run.
  void write(Batch piece);
  /// Calls `take(piece, row)` for all rows in order, ties by run, and leaves no run. It holds one piece of each.
  void merge(const SortOrder& order, const std::function<void(const Batch&, std::size_t)>& take);

  void persist(Archive& archive);

 private:
  struct Piece {
    std::int64_t offset;
    std::size_t bytes;
  };

  Batch read(const Piece& piece) const;

  /// It has no name, so it goes when the process does.
  std::shared_ptr<std::FILE> file_;
  std::int64_t size_ = 0;
  std::vector<std::vector<Piece>> runs_;
};

}  // namespace nostos
