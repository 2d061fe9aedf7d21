// A place in the running graph. One thread at a time runs it, and the hand-over between threads orders its state.
#pragma once

#include <atomic>
#include <memory>
#include <mutex>
#include <thread>
#include <vector>

#include "runtime/outlets.h"
#include "runtime/run_state.h"
#include "runtime/scheduler.h"
#include "runtime/state_gauge.h"

namespace nostos {

class Node : public Task, public std::enable_shared_from_this<Node>, protected Output {
 public:
  Node(NodeDescription description, std::vector<Node*> upstream, RunState& run, Scheduler::FlowNode& flowNode);
  virtual ~Node() = default;

  const NodeDescription& description() const { return description_; }
  Scheduler::FlowNode& flowNode() const { return flowNode_; }

  /// Any thread: there is something to do. An idle node runs right here, or else as a task.
  void wake(bool here);
  void run() noexcept override { runIfQueued(); }
  /// Takes the turn that was spawned as a task, if no thread has yet. The task then finds nothing to do.
  bool runIfQueued() noexcept;
  /// For a node that has not been woken yet: its messages wait until `release`.
  void hold() { signals_ = 1; }
  void release() {
    queued_.store(true, std::memory_order_release);
    Scheduler::spawn(flowNode_, shared_from_this());
  }
  /// Whether another thread has taken it up, so that waiting for it will end.
  virtual bool activeElsewhere() const {
    const std::thread::id runner = runner_.load(std::memory_order_relaxed);
    return runner != std::thread::id() && runner != std::this_thread::get_id();
  }

  Node& upstream(std::size_t port) const { return *upstream_[port]; }
  const std::vector<Node*>& sources() const { return sources_; }
  /// The source at the end of the chain of lagging inputs.
  Node& awaitedSource() const;
  /// See Source::problemIn.
  virtual std::string problemIn(std::size_t /*column*/, Time /*start*/) const { return {}; }
  virtual void setAhead(bool /*ahead*/) {}
  /// Any thread: a merge downstream of this source has seen that time.
  virtual void noteMergedTime(Time /*time*/) {}
  /// A new merge reads this source and those.
  virtual void noteMergedWith(const std::vector<Node*>& /*sources*/) {}
  /// Makes this node and those upstream pass on every change of the sources' time.
  void reportSourceTime();

  /// Any thread.
  virtual NodeStatistics statistics() const;
  /// From then on the node drops all but barriers.
  void fail(const std::exception_ptr& cause);
  bool failed() const { return failed_.load(std::memory_order_relaxed); }
  std::size_t stateBytes() const { return stateBytes_.load(std::memory_order_relaxed); }

  /// Any thread: for rows that it would have emitted, if its only reader were not going to drop them.
  void countSiftedOut(std::size_t rows) { siftedOut_.fetch_add(rows, std::memory_order_relaxed); }

  // These are for a node that has not begun, or that is passing a barrier.

  Outlets& outlets() { return outlets_; }
  virtual void persist(Archive& archive) { archive(outlets_, origin_.sourceTime); }
  virtual void leaveGraph() { setStateBytes(0); }
  /// Runs `work`, and fails on an exception.
  template <class Work>
  void guarded(Work work) noexcept {
    if (failed()) return;
    try {
      work();
    } catch (...) {
      fail(std::current_exception());
    }
  }

 protected:
  /// For the one thread whose turn it is.
  void takeTurn() noexcept;
  /// Does what there is to do. False if the node has moved to another thread, which will call `takeTurn`.
  virtual bool drain() = 0;
  void pass(const std::shared_ptr<const Barrier>& barrier);
  /// Sends what was emitted since the last call, and a heartbeat.
  void send(Time heartbeat);
  void trackState(std::size_t rows);
  /// Before a reader can run on this thread, and take them for its own.
  void noteForks();
  /// Of the time in its turns `waited` went into waiting for work that any thread could do, which took `worked`.
  void noteSpread(Duration waited, Duration worked);

  void emit(Batch batch, std::size_t port) override;
  void close(Time token, Time end) override { outlets_.close({token, end}); }
  void countFailures(std::size_t values) override;
  void countLate(std::size_t rows) override { add(late_, rows); }
  void checkMemory(std::size_t bytes) override;
  std::size_t memoryLimit() const override { return run_.settings.memoryLimit; }
  std::size_t batchRows() const override { return run_.settings.batchRows; }
  std::int64_t now() const override { return steadyNow(); }

  /// Any thread.
  void addTimeOffTurn(Duration time) { offTurn_.fetch_add(time, std::memory_order_relaxed); }

  /// For counters that only the running thread writes.
  static void add(std::atomic<std::uint64_t>& counter, std::uint64_t amount) {
    counter.store(counter.load(std::memory_order_relaxed) + amount, std::memory_order_relaxed);
  }

  RunState& run_;
  Origin origin_;
  std::atomic<std::size_t> laggingPort_ = 0;
  std::atomic<Time> heartbeat_ = kBeginning;

 private:
  /// Another thread may have given it up, and one call of a join can go on for minutes.
  void throwIfFailed() const;
  void setStateBytes(std::size_t bytes);
  Duration lagOf(Time heartbeat) const;

  NodeDescription description_;
  std::vector<Node*> upstream_;
  std::vector<Node*> sources_;
  Scheduler::FlowNode& flowNode_;
  Outlets outlets_;

  /// Wake-ups not yet answered. Whoever raises it from zero gets the node running.
  std::atomic<std::size_t> signals_ = 0;
  std::atomic<bool> queued_ = false;
  std::atomic<std::thread::id> runner_;
  std::atomic<bool> reportsSourceTime_ = false;
  std::atomic<Time> sourceTime_ = kBeginning;

  std::atomic<bool> failed_ = false;
  mutable std::mutex failureMutex_;
  std::string failure_;

  StateGauge gauge_;
  std::atomic<std::size_t> stateBytes_ = 0;
  std::atomic<std::uint64_t> rowsOut_ = 0;
  std::atomic<std::uint64_t> late_ = 0;
  std::atomic<std::uint64_t> failedValues_ = 0;
  std::atomic<std::uint64_t> busy_ = 0;
  std::atomic<std::uint64_t> waitedForForks_ = 0;
  std::atomic<std::uint64_t> spread_ = 0;
  std::atomic<Duration> offTurn_ = 0;
  std::atomic<std::uint64_t> siftedOut_ = 0;
};

}  // namespace nostos
