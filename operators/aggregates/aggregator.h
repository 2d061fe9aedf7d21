// The part that all forms of AGGREGATE share: groups, the program of steps, and the result rows.
#pragma once

#include "nostos/evaluator.h"
#include "operators/aggregates/aggregates.h"
#include "operators/state/key_table.h"
#include "operators/state/result_rows.h"

namespace nostos {

class Aggregator {
 public:
  using Kind = AggregateStep::Kind;

  Aggregator(const AggregatePlan& plan, const ColumnSet& used);

  /// Each call of `process` begins and ends with these.
  void begin(const Batch& batch, Output& output);
  /// The same for a caller that finds the groups itself.
  void beginWithoutKeys(const Batch& batch, Output& output);
  void end();
  void endWithoutFlush();

  KeyId groupOf(std::size_t row) {
    return groupBy_.empty() && groups.size() == 1 ? 0 : groups.insert(keys_, groupBy_.empty() ? 0 : row);
  }
  KeyId guessGroup(std::size_t row) const { return groups.guess(keys_, row); }
  bool isGrouped() const { return !groupBy_.empty(); }

  /// Adds each of these rows to the slot that has its group's number, and returns the groups. New ones go to `added`.
  std::span<const KeyId> addToGroups(std::uint32_t begin, std::uint32_t end, std::vector<KeyId>& added);

  /// Adds each row of the batch to the slot of its place here, once for each batch. A slot is its own group.
  void addToSlots(std::span<const std::uint32_t> slots, std::size_t slotLimit);

  /// For queues of at most `mostRows`: each row from `begin` on joins its group's, and gives a result whose interval
  /// the caller appends next. Returns the groups of the rows, which stop before `end` if a batch is full.
  std::span<const KeyId> slide(const Batch& batch, std::uint32_t begin, std::uint32_t end, std::uint32_t mostRows);

  void step(Kind kind, KeyId group, std::uint32_t slot, std::uint32_t first = 0, std::uint32_t second = 0) {
    if (stepCount_ == steps_.size()) runSteps();
    steps_[stepCount_++] = {kind, group, slot, first, second};
    slots_ = std::max<std::size_t>(slots_, slot + 1);
  }
  /// Appends the values of a result row, whose interval the caller appends next.
  void appendResult(KeyId group, std::uint32_t slot, std::uint32_t first = 0, std::uint32_t second = 0);
  /// The same for a slot that is its own group.
  void appendResultOfSlot(KeyId key, std::uint32_t slot);
  void close(Time token, Time end) { results.close(token, end, *output_); }

  void persist(Archive& archive);

  KeyTable groups;
  ResultRows results;

 private:
  struct Function {
    std::size_t column;
    std::vector<Evaluator> evaluators;
    std::vector<ColumnPtr> values;
    std::vector<const Column*> arguments;
    std::unique_ptr<Accumulator> accumulator;
  };

  void runSteps();
  void flushIfFull();
  void appendKey(KeyId key);

  std::vector<std::size_t> groupBy_;
  std::vector<Column*> keyColumns_;
  std::vector<Function> functions_;
  Keys keys_;
  Buffer<KeyId> rowGroups_;
  bool scatters_ = true;
  /// Short enough to stay in the fastest cache while every function reads it.
  Buffer<AggregateStep> steps_;
  std::size_t stepCount_ = 0;
  std::size_t slots_ = 1;
  std::uint64_t position_ = 0;
  std::size_t batchSize_ = 0;
  Output* output_ = nullptr;
  std::size_t batchRows_ = 0;
};

}  // namespace nostos
