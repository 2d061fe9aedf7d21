// Doubly linked lists of small numbers, such as the slots of one key in order of arrival.
#pragma once

#include <vector>

#include "nostos/large_state.h"
#include "operators/state/row_store.h"

namespace nostos {

struct Chain {
  Slot first = kNoSlot;
  Slot last = kNoSlot;
  bool empty() const { return first == kNoSlot; }
};

/// The links of any number of chains. A number is in one of them at most.
class Chains {
 public:
  Slot next(Slot item) const { return links_[item].next; }
  Slot previous(Slot item) const { return links_[item].previous; }

  bool has(Slot item) const { return item < links_.size(); }
  void prefetchLinks(Slot item) const { prefetch(links_, item); }

  void append(Chain& chain, Slot item) {
    if (item >= links_.size()) growTo(links_, item + 1);
    links_[item] = {chain.last, kNoSlot};
    (chain.empty() ? chain.first : links_[chain.last].next) = item;
    chain.last = item;
  }
  void remove(Chain& chain, Slot item) {
    const Links links = links_[item];
    (links.previous == kNoSlot ? chain.first : links_[links.previous].next) = links.next;
    (links.next == kNoSlot ? chain.last : links_[links.next].previous) = links.previous;
  }

  void persist(Archive& archive) { archive(links_); }

 private:
  struct Links {
    Slot previous = kNoSlot;
    Slot next = kNoSlot;
  };
  std::vector<Links> links_;
};

/// The entry for a slot or key, which is added if that is a new one.
template <class T>
T& entryFor(std::vector<T>& entries, std::size_t index) {
  if (index >= entries.size()) [[unlikely]]
    growTo(entries, index + 1);
  return entries[index];
}

}  // namespace nostos
