// With many keys, time goes into waiting for memory. These keep that wait short.
#pragma once

#include <algorithm>
#include <cstddef>
#include <iterator>
#include <vector>

namespace nostos {

namespace detail {
/// Does nothing for a small block.
void preferHugePages(void* memory, std::size_t bytes);
}  // namespace detail

/// Like `resize`, but a large vector gets huge pages, so that a random access seldom misses the address cache too.
template <class T>
[[gnu::noinline]] void growTo(std::vector<T>& entries, std::size_t size) {
  if (size > entries.capacity()) {
    std::vector<T> larger;
    larger.reserve(std::max(size, 2 * entries.capacity()));
    detail::preferHugePages(larger.data(), larger.capacity() * sizeof(T));
    std::move(entries.begin(), entries.end(), std::back_inserter(larger));
    entries.swap(larger);
  }
  entries.resize(size);
}

/// Starts loading an entry, if there is one, that will be needed a few rows from now.
template <class T>
void prefetch(const std::vector<T>& entries, std::size_t index) {
  if (index < entries.size()) __builtin_prefetch(entries.data() + index);
  // GCC removes the call of a function that only prefetches, unless it has some effect.
  asm volatile("");
}

}  // namespace nostos
