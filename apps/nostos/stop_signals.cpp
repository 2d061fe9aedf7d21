#include "apps/nostos/stop_signals.h"

#include <pthread.h>
#include <unistd.h>

namespace nostos {

StopSignals::StopSignals() {
  sigemptyset(&signals_);
  sigaddset(&signals_, SIGINT);
  sigaddset(&signals_, SIGTERM);
  pthread_sigmask(SIG_BLOCK, &signals_, nullptr);
}

StopSignals::~StopSignals() { unwatch(); }

void StopSignals::watch(std::function<void()> stop) {
  constexpr int kKilledBySignal = 128;
  thread_ = std::thread([this, stop = std::move(stop)] {
    for (int signal = 0; sigwait(&signals_, &signal) == 0 && !leaving_;) {
      if (received_.exchange(true)) _exit(kKilledBySignal + signal);
      stop();
    }
  });
}

void StopSignals::unwatch() {
  if (!thread_.joinable()) return;
  leaving_ = true;
  pthread_kill(thread_.native_handle(), SIGINT);
  thread_.join();
}

}  // namespace nostos
