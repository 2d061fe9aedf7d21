// Ctrl-C and SIGTERM ask for a clean stop. A second one, or one while the plan is read, ends the process at once.
#pragma once

#include <atomic>
#include <csignal>
#include <functional>
#include <thread>

namespace nostos {

/// Make it before any other thread, since threads inherit which signals are blocked.
class StopSignals {
 public:
  StopSignals();
  ~StopSignals();

  /// `stop` runs on a thread of its own, at most once, and not after `unwatch`.
  void watch(std::function<void()> stop);
  void unwatch();
  bool received() const { return received_; }

 private:
  sigset_t signals_{};
  std::function<void()> stop_;
  std::atomic<bool> watched_ = false;
  std::atomic<bool> received_ = false;
  std::atomic<bool> leaving_ = false;
  std::thread thread_;
};

}  // namespace nostos
