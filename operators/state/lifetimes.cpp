#include "operators/state/lifetimes.h"

namespace nostos {

void Lifetimes::learn(std::span<const Close> closes) {
  for (const Close& close : closes) {
    for (; !awaiting_.empty() && awaiting_.front().end <= close.token; awaiting_.pop_front()) {
      const Entry& entry = awaiting_.front();
      if (entry.end == close.token) {
        schedule({close.end, entry.position, entry.handle});
      } else {
        open_[entry.end].push_back(entry);
      }
    }
    const auto found = open_.empty() ? open_.end() : open_.find(close.token);
    if (found == open_.end()) continue;
    for (const Entry& entry : found->second) schedule({close.end, entry.position, entry.handle});
    open_.erase(found);
  }
}

void Lifetimes::persist(Archive& archive) {
  if (archive.measuring()) return archive(inOrder_, second_, heap_, awaiting_, open_);
  // The second queue is stored in the heap.
  for (; !second_.empty(); second_.pop_front()) {
    heap_.push_back(second_.front());
    std::ranges::push_heap(heap_, std::greater());
  }
  // Tokens sort after every instant, so both queues are stored as one.
  inOrder_.insert(inOrder_.end(), awaiting_.begin(), awaiting_.end());
  archive(inOrder_, heap_, open_, added_);
  const auto firstOpen = std::ranges::lower_bound(inOrder_, kFirstToken, {}, &Entry::end);
  awaiting_.assign(firstOpen, inOrder_.end());
  inOrder_.erase(firstOpen, inOrder_.end());
  findNextEnd();
}

void Lifetimes::findNextEnd() {
  const auto endOf = [](const auto& entries) { return entries.empty() ? kInfinity : entries.front().end; };
  nextEnd_ = std::min({endOf(inOrder_), endOf(second_), endOf(heap_)});
}

void Lifetimes::pushOutOfOrder(const Entry& entry) {
  if (second_.empty() || second_.back() < entry) return second_.push_back(entry);
  heap_.push_back(entry);
  std::ranges::push_heap(heap_, std::greater());
}

Lifetimes::Handle Lifetimes::popOutOfOrder() {
  std::deque<Entry>& queue =
      second_.empty() || (!inOrder_.empty() && inOrder_.front() < second_.front()) ? inOrder_ : second_;
  const bool isInHeap = !heap_.empty() && (queue.empty() || heap_.front() < queue.front());
  const Handle handle = isInHeap ? heap_.front().handle : queue.front().handle;
  if (isInHeap) {
    std::ranges::pop_heap(heap_, std::greater());
    heap_.pop_back();
  } else {
    queue.pop_front();
  }
  findNextEnd();
  return handle;
}

}  // namespace nostos
