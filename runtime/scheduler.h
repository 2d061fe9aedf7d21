// The compute threads: a oneTBB flow graph in an arena of its own. Messages to its nodes only wake ours.
#pragma once

#include <cstddef>
#include <memory>

namespace nostos {

class Task {
 public:
  virtual void run() noexcept = 0;

 protected:
  ~Task() = default;
};

class Scheduler {
 public:
  /// One flow-graph node.
  struct FlowNode;

  explicit Scheduler(std::size_t threads);
  /// Waits for the tasks that were spawned.
  ~Scheduler();

  /// Nodes cannot leave a live flow graph, so one that is given back waits for the next taker.
  FlowNode* takeFlowNode();
  void giveBack(FlowNode* flowNode);

  /// Any thread. Tasks on one flow node may run at the same time.
  static void spawn(FlowNode& flowNode, const std::shared_ptr<Task>& task);

 private:
  struct State;
  std::unique_ptr<State> state_;
};

/// The cores that this process may use, within its container's CPU quota.
std::size_t availableCores();

/// While the result lives, oneTBB may start this many threads even on fewer cores. It acts on the whole process, so
/// only a program may call it.
std::shared_ptr<void> allowThreads(std::size_t threads);

}  // namespace nostos
