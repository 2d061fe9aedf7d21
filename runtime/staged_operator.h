// An operator that can work on several stretches of input at once, on several threads.
#pragma once

#include <atomic>
#include <functional>
#include <memory>

#include "nostos/operator.h"
#include "runtime/prepared.h"

namespace nostos {

/// One stretch of input on its way through the stages, which it passes in this order.
class Round : public Prepared {
 public:
  /// In the node's turn and in the order of the rounds, before or after `divide`: takes all of the input but its rows.
  virtual void place(const Input& input) = 0;
  /// Any thread, beside anything.
  virtual void divide() = 0;
  /// Each partition takes the rounds in order. False if it has more to give, so that `emit` must go on with it.
  virtual bool run(std::size_t /*partition*/) { return true; }
  /// Any thread, beside anything. It is left out if a partition has more to give.
  virtual void rejoin() {}
  /// In the order of the rounds. Returns the operator's heartbeat.
  virtual Time emit(Output& output) = 0;
};

struct StageSettings {
  std::size_t threads = 1;
  bool isCheckpointed = false;
  /// The state of the whole run, as last measured.
  const std::atomic<std::size_t>* bytesOfRun = nullptr;
};

/// The rows of a batch that an operator would keep, good until the next call. Null if only the operator can tell.
using Sieve = std::function<const Selection*(const Batch&)>;

/// For an operator whose only reader does nothing but drop rows, so that it may drop them first.
struct Sifting {
  /// Unset if it has no such reader.
  std::function<Sieve()> makeSieve{};
  /// Those that a sieve reads.
  std::vector<std::size_t> columns{};
  /// Any thread.
  std::function<void(std::size_t)> countDropped{};
};

/// `process` is called only while no round is placed. So is `persist`, except to measure. But a round that began ahead
/// may be dividing beside either, so what that reads must not change.
class StagedOperator : public Operator {
 public:
  /// Comes before any state is loaded. Without it the operator has one thread.
  virtual void expect(const StageSettings& /*settings*/) {}
  virtual bool isWorthRound(const Input& input, const Output& output) = 0;
  /// Takes the rows alone. The round may call `checkMemory` and the constant members of `output` on any thread.
  virtual std::unique_ptr<Round> begin(const Input& input, Output& output) = 0;
  /// Any thread: whether from now on any thread may `begin` and `divide` a round for a batch of that port.
  virtual bool beginsAhead(std::size_t /*port*/) const { return false; }

  /// If it does nothing but drop rows, how another can do so for it. The runtime adds the counting.
  virtual Sifting sifting() const { return {}; }
  /// While no round is placed, and before the first round for other readers.
  virtual void siftWith(const Sifting& /*sifting*/) {}

  virtual std::size_t partitions() const { return 0; }
  /// The share of the partitions' work that would fall to the busiest, if there were as many as there can be.
  virtual double busiestShare() const { return 0; }
};

}  // namespace nostos
