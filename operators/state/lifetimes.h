// Says when the rows that an operator holds leave, whether their ends came with them or came later.
//
// Ends mostly come in order, or in two orders as from the sides of a join. So two plain queues do the work, and a heap
// takes the exceptions:
//
//     add(a, 10)        first queue   a:10
//     add(b, 13)        first queue   a:10 b:13
//     add(c, 12)        second queue  c:12         it would be out of order in the first
//     add(d, 11)        heap          d:11
//     add(e, token)     waits                      its end is not known yet
//     learn(token, 15)  first queue   a:10 b:13 e:15
//
// `pop` takes the earliest of the fronts, and so gives a, d, c, b, e.
#pragma once

#include <absl/container/flat_hash_map.h>
#include <absl/container/inlined_vector.h>

#include <algorithm>
#include <deque>
#include <vector>

#include "nostos/operator.h"

namespace nostos {

/// Rows leave by end and then in the order they were added, so nothing depends on when an end became known.
class Lifetimes {
 public:
  using Handle = std::uint64_t;

  /// A row with an infinite end never leaves and costs nothing.
  void add(Handle handle, Time end) {
    if (end == kInfinity) return;
    const Entry entry{end, added_++, handle};
    if (!isOpen(end)) return schedule(entry);
    if (awaiting_.empty() || awaiting_.back().end <= end) {
      awaiting_.push_back(entry);
    } else {
      open_[end].push_back(entry);
    }
  }
  void learn(std::span<const Close> closes);

  Time nextEnd() const { return nextEnd_; }
  /// For prefetching: a row that will probably leave after that many others, or else all ones.
  Handle upcoming(std::size_t ahead) const { return ahead < inOrder_.size() ? inOrder_[ahead].handle : ~Handle{0}; }
  /// Removes the row that has the next end.
  Handle pop() {
    if (!second_.empty() || !heap_.empty()) return popOutOfOrder();
    const Handle handle = inOrder_.front().handle;
    inOrder_.pop_front();
    nextEnd_ = inOrder_.empty() ? kInfinity : inOrder_.front().end;
    return handle;
  }

  void persist(Archive& archive);

 private:
  struct Entry {
    Time end;
    std::uint64_t position;
    Handle handle;
    auto operator<=>(const Entry&) const = default;
  };

  void schedule(const Entry& entry) {
    nextEnd_ = std::min(nextEnd_, entry.end);
    if (inOrder_.empty() || inOrder_.back() < entry) {
      inOrder_.push_back(entry);
    } else {
      pushOutOfOrder(entry);
    }
  }
  void pushOutOfOrder(const Entry& entry);
  Handle popOutOfOrder();
  void findNextEnd();

  std::deque<Entry> inOrder_;
  std::deque<Entry> second_;
  std::vector<Entry> heap_;
  Time nextEnd_ = kInfinity;
  /// Open rows, with their tokens as ends. They stay in the queue for as long as they open and close in order.
  std::deque<Entry> awaiting_;
  absl::flat_hash_map<Time, absl::InlinedVector<Entry, 1>> open_;
  std::uint64_t added_ = 0;
};

/// Walks the input instant by instant, for an operator whose output follows from each snapshot. It calls
///
///     enter(port, row, lifetimes)   for each row, which it may add to `lifetimes`
///     leave(handle)                 when that row ends
///     settle(instant)               once all rows that start or end at an instant have done so
class SnapshotWalk {
 public:
  template <class Enter, class Leave, class Settle>
  void run(const Input& input, Enter enter, Leave leave, Settle settle) {
    const auto settleBefore = [&](Time limit) {
      for (Time instant = 0; (instant = std::min(unsettled_, lifetimes_.nextEnd())) < limit; unsettled_ = kInfinity) {
        while (lifetimes_.nextEnd() == instant) leave(lifetimes_.pop());
        settle(instant);
      }
    };
    lifetimes_.learn(input.closes);
    for (const RowRun& rows : input.runs) {
      const Batch& batch = input.batch(rows.port);
      for (std::uint32_t row = rows.begin; row < rows.end; ++row) {
        if (batch.start(row) != unsettled_) settleBefore(batch.start(row));
        unsettled_ = batch.start(row);
        enter(rows.port, row, lifetimes_);
      }
    }
    settleBefore(input.heartbeat);
  }

  const Lifetimes& lifetimes() const { return lifetimes_; }
  void persist(Archive& archive) { archive(lifetimes_, unsettled_); }

 private:
  Lifetimes lifetimes_;
  /// The instant at which rows have entered that are not settled yet.
  Time unsettled_ = kInfinity;
};

}  // namespace nostos
