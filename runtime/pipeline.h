// The rounds of a staged operator that are under way, as jobs for any thread.
//
// No stage waits for another round's later stage, so there is no fork and no join. With two partitions:
//
//     round 1   divide   run 0   run 1   rejoin   emit
//     round 2            divide  run 0   run 1    rejoin   emit
//     round 3                    divide  run 0    run 1    rejoin   emit
//
// A job never blocks. So a thread that must wait for the oldest round takes jobs itself, and else only waits for
// those that are running.
#pragma once

#include <condition_variable>
#include <deque>
#include <functional>
#include <mutex>
#include <optional>

#include "runtime/message.h"
#include "runtime/staged_operator.h"

namespace nostos {

class Pipeline {
 public:
  struct Entry {
    std::unique_ptr<Round> round;
    Origin origin;
    /// For the node to pass on.
    std::vector<Close> closes{};
    std::exception_ptr error{};
    /// Processor time: of the partitions, and of the other jobs.
    Duration running = 0;
    Duration besides = 0;
  };

  struct Host {
    /// Should have some thread call `work`, once.
    std::function<void()> offerWork;
    /// At the end of a round's last job.
    std::function<std::shared_ptr<WorkAhead>(const Round&)> lookAhead;
    /// The oldest round can be emitted.
    std::function<void()> onReady;
  };

  explicit Pipeline(Host host) : host_(std::move(host)) {}

  /// Any thread: does jobs until there are none.
  void work();

  // The rest is for the node's turn.

  std::size_t size() const { return flights_.size(); }
  void add(Entry entry, std::size_t partitions, bool isDivided);
  /// The oldest round, if all its jobs are done. With `waits` it sees to that.
  Entry* ready(bool waits);
  /// After that round's `emit`.
  void pop();

 private:
  static constexpr std::size_t kDivide = SIZE_MAX;
  static constexpr std::size_t kRejoin = SIZE_MAX - 1;

  struct Flight {
    Entry entry;
    std::uint64_t number;
    std::size_t partitionsLeft;
    bool isDivided = false;
    bool isDone = false;
    std::vector<std::size_t> paused{};
  };
  struct Job {
    Flight* flight;
    /// A partition, or one of the constants.
    std::size_t stage;
  };
  struct Partition {
    std::uint64_t nextRound = 0;
    bool isTaken = false;
  };

  /// Does the first job, and says whether that has made the oldest round ready.
  bool workHolding(std::unique_lock<std::mutex>& lock);
  void follow(const Job& done, bool isComplete);
  void offerNextRound(std::size_t partition);
  void moveOn(std::size_t partition);
  /// Lets go of the lock.
  void announce(std::unique_lock<std::mutex>& lock);

  Host host_;
  std::mutex mutex_;
  std::condition_variable changed_;
  std::deque<Flight> flights_;
  std::deque<Job> jobs_;
  /// The calls of `work` that were asked for and have not come yet.
  std::size_t offers_ = 0;
  std::vector<Partition> partitions_;
  std::uint64_t nextNumber_ = 0;
  /// From the first round that has thrown, the partitions' state cannot be trusted.
  std::uint64_t brokenFrom_ = UINT64_MAX;
};

}  // namespace nostos
