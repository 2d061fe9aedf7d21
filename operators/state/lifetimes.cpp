#include "operators/state/lifetimes.h"

namespace nostos {

void Lifetimes::learn(std::span<const Close> closes) {
  for (const Close& close : closes) {
    const auto found = open_.find(close.token);
    if (found == open_.end()) continue;
    for (const Entry& entry : found->second) pushOutOfOrder({close.end, entry.position, entry.handle});
    open_.erase(found);
  }
}

void Lifetimes::pushOutOfOrder(const Entry& entry) {
  heap_.push_back(entry);
  std::ranges::push_heap(heap_, std::greater());
}

Lifetimes::Handle Lifetimes::popOutOfOrder() {
  std::ranges::pop_heap(heap_, std::greater());
  const Handle handle = heap_.back().handle;
  heap_.pop_back();
  return handle;
}

}  // namespace nostos
