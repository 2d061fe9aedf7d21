// Ctrl-C and SIGTERM ask for a clean stop. A second one, or one while the plan is read, ends the process at once.
// SIGHUP asks for a reload, unless it says that the terminal has gone.
#pragma once

#include <atomic>
#include <csignal>
#include <functional>
#include <string>
#include <thread>
#include <vector>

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
  /// If a reload was asked for, runs it and says how it went. It returns the operators that start afresh.
  void reloadIfAsked(const std::function<std::vector<std::string>()>& reload);

 private:
  sigset_t signals_{};
  std::function<void()> stop_;
  std::atomic<bool> watched_ = false;
  std::atomic<bool> received_ = false;
  std::atomic<bool> wantsReload_ = false;
  std::atomic<bool> leaving_ = false;
  std::thread thread_;
};

}  // namespace nostos
