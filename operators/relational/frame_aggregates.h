// The aggregates over one frame of OVER.
//
// From one row of a partition to the next, both edges of the frame only move forward. With ROWS 2 PRECEDING, row 5 has
// the rows [3, 6) and row 6 has [4, 7): row 3 leaves and row 6 enters. So the frame is a queue, at a constant cost
// whatever its size. For a function that has no queue each row is a pane on two stacks (panes.h), and where no row ever
// leaves, one pane takes them all.
#pragma once

#include <deque>

#include "operators/aggregates/panes.h"
#include "operators/relational/over_plan.h"
#include "operators/relational/row_history.h"

namespace nostos {

struct OrderedRow {
  /// It never falls within a partition, and is equal for rows that tie. Frame::kFirst and kLast stand for null.
  std::int64_t order;
  std::uint64_t slot;
};
using OrderedRows = RowHistory<OrderedRow>;

class FrameAggregates {
 public:
  /// All functions of the frame must have a queue for any to use it.
  FrameAggregates(const Frame& frame, bool hasQueues)
      : frame_(frame), isQueue_(hasQueues && frame.from != Frame::kFirst) {}

  const Frame& frame() const { return frame_; }
  /// Its results are appended to `results`, at the latest by `flush`.
  void add(const WindowFunction& function, const Schema& stored, Column& results);

  /// Gives each function's result for the next row of a partition, and returns the first row that it still needs.
  std::int64_t evaluate(KeyId key, const OrderedRows& rows, std::int64_t current, const RowStore& store);
  void forget(KeyId key);
  void prefetchExtent(KeyId key) const { prefetch(extents_, key); }
  /// Returns the number of results that overflowed.
  std::size_t flush();

  void step(AggregateStep::Kind kind, KeyId key, Slot slot, std::uint32_t first = 0, std::uint32_t second = 0) {
    steps_.push_back({kind, key, slot, first, second});
    slots_ = std::max<std::size_t>(slots_, slot + 1);
  }
  void persist(Archive& archive);

 private:
  /// The rows [low, high) of a partition are in its frame.
  struct Extent {
    std::int64_t low = 0;
    std::int64_t high = 0;
    TwoStacks::Group panes;
  };
  struct Function {
    std::unique_ptr<Accumulator> accumulator;
    std::vector<const Column*> arguments;
    Column* results;
  };

  std::int64_t edge(const OrderedRows& rows, std::int64_t current, std::int64_t from, bool isEnd) const;
  void enter(KeyId key, Extent& extent, Slot row, const RowStore& store);
  void leave(KeyId key, Extent& extent);
  void runSteps();

  Frame frame_;
  bool isQueue_;
  std::vector<Function> functions_;
  /// By stored column, the values of the rows that have entered since the steps last ran.
  std::deque<std::pair<std::size_t, Column>> entered_;
  Column noValues_;
  std::uint32_t enteredRows_ = 0;
  Buffer<AggregateStep> steps_;
  std::size_t failures_ = 0;

  std::vector<Extent> extents_;
  TwoStacks stacks_;
  std::size_t slots_ = SlotPool::kScratch + 1;
  std::uint64_t position_ = 0;
};

}  // namespace nostos
