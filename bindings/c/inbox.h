// The results of a query without a callback, until the host takes them.
#pragma once

#include <condition_variable>
#include <deque>
#include <mutex>
#include <optional>

#include "nostos/rows.h"

namespace nostos::c {

/// Any thread may call it.
class Inbox {
 public:
  /// `none` is what is taken while nothing waits.
  explicit Inbox(Rows none) : none_(std::move(none)) {}
  void setNone(Rows none);

  void add(const Rows& rows);
  bool await(Duration patience);
  /// The oldest rows, as far as they are of one stream.
  std::vector<Rows> take();

 private:
  void finishBlock();

  std::mutex mutex_;
  std::condition_variable filled_;
  Rows none_;
  std::deque<Rows> waiting_;
  /// How many rows of one stream have come in a row without being taken.
  std::size_t backlog_ = 0;
  /// The rows after `waiting_`, which are of the same stream as its last.
  std::vector<Column> block_;
};

}  // namespace nostos::c
