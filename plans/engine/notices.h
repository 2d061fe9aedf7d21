// What a run says while it goes on.
#pragma once

#include <cstdint>
#include <functional>
#include <map>
#include <mutex>
#include <string>
#include <vector>

#include "nostos/statistics.h"

namespace nostos {

/// Passes on the first notice of each subject and topic at once, and after that the newest one now and then. Any thread
/// may call it.
class Notices {
 public:
  static constexpr Duration kQuietTime = 10 * kSecond;
  /// How long a source may hold a merge back before that is news.
  static constexpr Duration kHeldBackTime = 5 * kSecond;

  /// `say` is called once at a time, and may be unset. Every `now` is on the steady clock.
  explicit Notices(std::function<void(const std::string&)> say) : say_(std::move(say)) {}

  void post(const std::string& subject, std::string_view topic, const std::string& text, std::int64_t now);
  /// Passes on what was kept back, if its quiet time is over.
  void release(std::int64_t now);
  /// One thread: posts a notice for each source that keeps rows waiting at a merge whose time stands still.
  void watchMerges(const std::vector<NodeStatistics>& figures, std::int64_t now);

 private:
  struct Topic {
    std::int64_t quietUntil = 0;
    std::size_t keptBack = 0;
    std::uint64_t sequence = 0;
    std::string newest;
  };
  struct Standstill {
    Time heartbeat;
    std::int64_t since;
    bool reported = false;
  };

  void say(Topic& topic, std::int64_t now);

  std::function<void(const std::string&)> say_;
  std::mutex mutex_;
  std::map<std::pair<std::string, std::string>, Topic> topics_;
  std::uint64_t posted_ = 0;
  std::map<std::uint64_t, Standstill> standstills_;
};

}  // namespace nostos
