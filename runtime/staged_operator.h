// An operator that can work on several stretches of input at once, on several threads.
#pragma once

#include <atomic>
#include <memory>

#include "nostos/operator.h"

namespace nostos {

/// One stretch of input on its way through the stages, which it passes in this order.
class Round {
 public:
  virtual ~Round() = default;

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

/// `process` is called only while no round is under way. So is `persist`, except to measure.
class StagedOperator : public Operator {
 public:
  /// Comes before any state is loaded. Without it the operator has one thread.
  virtual void expect(const StageSettings& /*settings*/) {}
  virtual bool isWorthRound(const Input& input, const Output& output) = 0;
  /// The round may call `checkMemory` and the constant members of `output` on any thread.
  virtual std::unique_ptr<Round> begin(const Input& input, Output& output) = 0;

  virtual std::size_t partitions() const { return 0; }
  /// The share of the partitions' work that would fall to the busiest, if there were as many as there can be.
  virtual double busiestShare() const { return 0; }
};

}  // namespace nostos
