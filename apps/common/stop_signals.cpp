#include "apps/common/stop_signals.h"

#include <pthread.h>
#include <unistd.h>

#include <chrono>

#include "apps/common/messages.h"

namespace nostos {

StopSignals::StopSignals() {
  constexpr int kKilledBySignal = 128;
  sigemptyset(&signals_);
  sigaddset(&signals_, SIGINT);
  sigaddset(&signals_, SIGTERM);
  sigaddset(&signals_, SIGHUP);
  pthread_sigmask(SIG_BLOCK, &signals_, nullptr);
  thread_ = std::thread([this, hadTerminal = isatty(STDERR_FILENO) != 0] {
    std::chrono::steady_clock::time_point first;
    for (int signal = 0; sigwait(&signals_, &signal) == 0 && !leaving_;) {
      if (signal == SIGHUP && (!hadTerminal || isatty(STDERR_FILENO) != 0)) {
        wantsReload_ = true;
        continue;
      }
      // `timeout` sends one signal to the process and another to its group.
      if (received_ && std::chrono::steady_clock::now() - first < std::chrono::milliseconds(100)) continue;
      first = std::chrono::steady_clock::now();
      if (received_.exchange(true) || !watched_) _exit(kKilledBySignal + signal);
      stop_();
    }
  });
}

StopSignals::~StopSignals() { unwatch(); }

void StopSignals::watch(std::function<void()> stop) {
  stop_ = std::move(stop);
  watched_ = true;
}

void StopSignals::reloadIfAsked(const std::function<std::vector<std::string>()>& reload) {
  if (!wantsReload_.exchange(false) || received_) return;
  try {
    const std::vector<std::string> fresh = reload();
    if (fresh.empty()) return tell("Reloaded, with all state kept.\n");
    tell("Reloaded. These start afresh: {}\n", fmt::join(fresh, ", "));
  } catch (const std::exception& error) {
    tell("Not reloaded, so the old plan runs on: {}\n", error.what());
  }
}

void StopSignals::unwatch() {
  if (!thread_.joinable()) return;
  leaving_ = true;
  pthread_kill(thread_.native_handle(), SIGINT);
  thread_.join();
}

}  // namespace nostos
