// Waits on descriptors that another thread can cut short.
#pragma once

#include <poll.h>

#include <atomic>
#include <optional>
#include <vector>

#include "nostos/files.h"
#include "nostos/time.h"

namespace nostos {

/// Wakes a thread that waits for its descriptor, which is readable from `ring` until `silence`.
class Bell {
 public:
  Bell();

  int descriptor() const { return event_.number(); }
  void ring() const;
  void silence() const;

 private:
  Descriptor event_;
};

class Interruption {
 public:
  enum class Outcome : std::uint8_t { Ready, TimedOut, Interrupted };

  /// Any thread. Every wait returns at once from now on.
  void trigger();
  bool triggered() const { return triggered_; }

  /// Waits for poll's `events`, for ever without a timeout.
  Outcome waitFor(int descriptor, short events, std::optional<Duration> timeout = std::nullopt) const;
  /// Waits for any of them, and fills in their `revents`.
  Outcome waitFor(std::vector<pollfd>& watched, std::optional<Duration> timeout = std::nullopt) const;
  /// False if interrupted.
  bool sleep(Duration length) const { return waitFor(-1, 0, length) != Outcome::Interrupted; }

 private:
  Bell bell_;
  std::atomic<bool> triggered_ = false;
};

}  // namespace nostos
