// Where the parts of an exchange fall behind their input by different amounts, as sessions do, the rows of one part
// wait here until no other can give an earlier one.
#pragma once

#include <atomic>
#include <deque>

#include "operators/state/rejoin.h"

namespace nostos {

class HeldRows {
 public:
  /// Takes what the parts have given, and puts in its place all their rows that start before `limit`.
  void release(std::span<PartRows> parts, Time limit);

  /// Any thread.
  std::size_t bytes() const { return bytes_; }
  void persist(Archive& archive);

 private:
  struct Queue {
    std::deque<Batch> batches;
    /// How many rows of the first batch have left.
    std::size_t taken = 0;

    void persist(Archive& archive) { archive(batches, taken); }
  };

  Batch takeBefore(Queue& queue, Time limit);

  std::vector<Queue> queues_;
  std::atomic<std::size_t> bytes_ = 0;
};

}  // namespace nostos
