// The recent rows of one partition, each with its `slot` in a RowStore.
#pragma once

#include <absl/container/inlined_vector.h>

#include "nostos/archive.h"
#include "operators/state/row_store.h"

namespace nostos {

// GCC 12 wrongly warns where an InlinedVector is moved.
#pragma GCC diagnostic push
#pragma GCC diagnostic ignored "-Wmaybe-uninitialized"
/// Rows are numbered from the partition's first, also after that has been dropped.
template <class Entry>
class RowHistory {
 public:
  std::int64_t begin() const { return begin_; }
  std::int64_t end() const { return first_ + std::ssize(entries_); }
  Entry& operator[](std::int64_t number) { return entries_[number - first_]; }
  const Entry& operator[](std::int64_t number) const { return entries_[number - first_]; }

  [[gnu::always_inline]] void prefetchEnds() const {
    __builtin_prefetch(entries_.data() + (begin_ - first_));
    __builtin_prefetch(entries_.data() + entries_.size());
  }

  void append(const Entry& entry) { entries_.push_back(entry); }
  void dropBefore(std::int64_t number, RowStore& rows) {
    for (; begin_ < number; ++begin_) rows.release(static_cast<Slot>((*this)[begin_].slot));
    if (2 * (begin_ - first_) < std::ssize(entries_)) return;
    entries_.erase(entries_.begin(), entries_.begin() + (begin_ - first_));
    first_ = begin_;
  }

  void persist(Archive& archive) { archive(entries_, first_, begin_); }

 private:
  absl::InlinedVector<Entry, 2> entries_;
  std::int64_t first_ = 0;
  std::int64_t begin_ = 0;
};
#pragma GCC diagnostic pop

}  // namespace nostos
