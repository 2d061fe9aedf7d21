// How fast each source gives rows, and whether it has fallen silent.
#pragma once

#include <chrono>
#include <deque>
#include <map>
#include <optional>

#include "nostos/statistics.h"

namespace nostos {

inline double steadySeconds() {
  return std::chrono::duration<double>(std::chrono::steady_clock::now().time_since_epoch()).count();
}

struct Pace {
  /// Rows in a second of event time, once its time has been seen to move.
  std::optional<double> rate{};
  /// Seconds on the clock since its last row, if that is several times its usual pause.
  std::optional<double> silentFor{};
};

class SourcePaces {
 public:
  /// `now` is as by steadySeconds.
  void sample(const std::vector<NodeStatistics>& figures, double now);
  /// By node. What is usual is a median, which one gap in the data leaves alone.
  std::map<std::uint64_t, Pace> paces(const std::map<std::uint64_t, NodeStatistics>& figures, double now) const;

 private:
  struct Seen {
    /// As of when the heartbeat last moved with rows.
    Time heartbeat = kBeginning;
    std::uint64_t rowsAtHeartbeat = 0;
    std::deque<double> rates{};
    std::uint64_t rows = 0;
    std::optional<double> changedAt{};
    std::deque<double> pauses{};
  };

  std::map<std::uint64_t, Seen> sources_;
};

}  // namespace nostos
