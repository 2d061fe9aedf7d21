// A thread for work that may block, which must not occupy a compute thread.
#pragma once

#include <condition_variable>
#include <deque>
#include <functional>
#include <mutex>
#include <thread>

namespace nostos {

class Lane {
 public:
  /// Finishes the jobs that were posted.
  ~Lane();

  /// Jobs run in order. The thread starts with the first.
  void post(std::function<void()> job);

 private:
  void work();

  std::mutex mutex_;
  std::condition_variable changed_;
  std::deque<std::function<void()>> jobs_;
  bool closing_ = false;
  std::thread thread_;
};

}  // namespace nostos
