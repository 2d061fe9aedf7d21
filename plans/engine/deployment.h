// Turns logical plans into running nodes, and takes their checkpoints.
#pragma once

#include <thread>

#include "connectors/endpoints.h"
#include "plans/engine/notices.h"
#include "plans/engine/plan_change.h"
#include "plans/engine/state_directory.h"
#include "runtime/graph.h"

namespace nostos {

struct DeploymentSettings {
  /// Zero threads are all available cores, and a memory limit of zero is half of the machine's memory.
  GraphSettings graph{.threads = 0};
  PlanningSettings planning;
  /// Zero reads files flat out.
  double speed = 0;
  TextStyle style;
  /// Empty for no checkpoints.
  std::string stateDirectory;
  Duration checkpointEvery = 10 * kSecond;
  std::function<void(const std::string&)> onMessage;
  /// Hears of what happens to sources and sinks, on any thread. It may be unset.
  std::function<void(const std::string&)> onNotice;
  /// Where to record what the sources give, or where to take it from instead of opening them.
  std::string recordDirectory;
  std::string replayDirectory;
};

/// Any thread may call it.
class Deployment {
 public:
  explicit Deployment(DeploymentSettings settings);
  ~Deployment();

  /// Plans the queries together. They share running nodes only where that cannot change their results: sources, and
  /// the stateless operators that follow them. The first call recovers from the state directory.
  void add(const std::vector<QueryPlan>& queries);
  /// Swaps each for the query of its name, and adds one, all at one barrier. Returns the operators that start afresh.
  std::vector<std::string> replace(const std::vector<QueryPlan>& queries, const QueryPlan& added);
  void remove(const std::string& query);
  /// Removes a query that has failed. If its input cannot be read again, checkpoints go on saying where its sinks and
  /// live sources stood, until it is removed or replaced, so that its files are not emptied.
  void retire(const std::string& query);
  void setPaused(const std::string& query, bool paused);
  std::vector<RunningNode> nodesOf(const std::string& query);

  /// Before the start, the checkpoint's InferredReading with that key. It waits for no change.
  std::optional<std::string> recall(const std::string& key);
  /// Before the start, the format of the checkpoint. Zero without one.
  std::uint32_t resumedFormat();
  /// Whether the state goes back to a checkpoint of format 1. It waits for no change.
  bool keepsReleasedForms();
  /// Throws UsageError without a state directory.
  void checkpoint();
  /// Once the graph has ended or stopped: takes a last checkpoint and finishes the graph.
  void finish();

  /// The door of a running live source, and the source behind it.
  std::pair<std::shared_ptr<Feed>, Source*> feedOf(const PlanNode& source);

  Graph& graph() { return graph_; }

 private:
  /// Null without a checkpoint, and after the start.
  std::shared_ptr<Recovery> recovery();
  void addGeneration(std::vector<QueryPlan> queries, std::uint64_t generation, Recovery* recovery);
  PlanChange beginChange();
  NodeSpec open(const PlannedNode& planned, ClockHeartbeat clock);
  void checkpointUntilEnd();
  void watchUntilEnd();
  /// Returns why none was written, if so.
  std::optional<std::string> saveCheckpoint();

  DeploymentSettings settings_;
  Notices notices_;
  std::shared_ptr<ReplayClock> replayClock_;
  std::optional<StateDirectory> stateDirectory_;

  std::mutex recoveryMutex_;
  std::optional<std::shared_ptr<Recovery>> recovery_;
  std::atomic<bool> keepsReleasedForms_ = false;

  std::mutex mutex_;
  RunningPlan running_;
  bool begun_ = false;
  bool finished_ = false;
  Graph graph_;
  std::thread checkpointer_;
  std::thread watcher_;
};

}  // namespace nostos
