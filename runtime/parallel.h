// Fork and join within one operator's turn.
#pragma once

#include <cstddef>
#include <cstdint>
#include <functional>

namespace nostos {

/// The compute threads that the caller can draw on. One outside them, as on a source's own thread.
std::size_t parallelism();

/// Calls `work(0)` to `work(count - 1)`, on several threads if there are any, and passes on the first exception.
void inParallel(std::size_t count, const std::function<void(std::size_t)>& work);

/// Nanoseconds of this thread's calls of `inParallel`: from fork to join, and summed over the pieces of work.
struct ForkedTime {
  std::int64_t waited = 0;
  std::int64_t worked = 0;
};
/// Those since the last call.
ForkedTime takeForkedTime();

}  // namespace nostos
