#pragma once

#include <atomic>

namespace nostos {

/// Leaves a short cut untried for a while after it has failed. Threads that share one may miscount, which does no harm.
class Backoff {
 public:
  bool allowsTry() {
    const int left = triesToSkip_.load(std::memory_order_relaxed);
    if (left > 0) triesToSkip_.store(left - 1, std::memory_order_relaxed);
    return left == 0;
  }
  void noteFailure() { triesToSkip_.store(kTriesSkipped, std::memory_order_relaxed); }

 private:
  static constexpr int kTriesSkipped = 16;
  std::atomic<int> triesToSkip_ = 0;
};

}  // namespace nostos
