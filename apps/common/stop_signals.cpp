#include "apps/common/stop_signals.h"

#include <pthread.h>
#include <unistd.h>

namespace nostos {

StopSignals::StopSignals() {
  constexpr int kKilledBySignal = 128;
  sigemptyset(&signals_);
  sigaddset(&signals_, SIGINT);
  sigaddset(&signals_, SIGTERM);
  pthread_sigmask(SIG_BLOCK, &signals_, nullptr);
  thread_ = std::thread([this] {
    for (int signal = 0; sigwait(&signals_, &signal) == 0 && !leaving_;) {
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

void StopSignals::unwatch() {
  if (!thread_.joinable()) return;
  leaving_ = true;
  pthread_kill(thread_.native_handle(), SIGINT);
  thread_.join();
}

}  // namespace nostos
