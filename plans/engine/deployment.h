// Turns logical plans into running nodes, and keeps track of which queries need which.
#pragma once

#include <map>
#include <mutex>
#include <set>
#include <thread>

#include "connectors/endpoints.h"
#include "plans/engine/notices.h"
#include "plans/engine/recovery.h"
#include "plans/physical/physical_plan.h"
#include "plans/script/script.h"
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

struct QueryPlan {
  std::string name;
  Roots roots;
  OptimizerSettings optimizer;
  bool paused = false;
  /// See NodeDescription::guest.
  bool guest = false;
  /// If set, the query is planned alone, and when it cannot start this hears why and the others go on.
  std::function<void(const std::string& error)> onRefused{};
};

struct RunningNode {
  NodeId id;
  PlanNodePtr node;
};

/// The streams of a script that are written out: those in `names`, or else its results.
std::vector<Stream> chosenResults(const Script& script, const std::vector<std::string>& names);
/// The script's own sinks, with its directives to the optimizer.
QueryPlan queryPlanOf(const Script& script);

/// Any thread may call it.
class Deployment {
 public:
  explicit Deployment(DeploymentSettings settings);
  ~Deployment();

  /// Plans the queries together. They share running nodes only where that cannot change their results: sources, and
  /// the stateless operators that follow them. The first call recovers from the state directory.
  void add(const std::vector<QueryPlan>& queries);
  void remove(const std::string& query);
  /// Removes a query that has failed. If its input cannot be read again, checkpoints go on saying where its sinks and
  /// live sources stood, until `remove`, so that a restart does not empty its files.
  void retire(const std::string& query);
  void setPaused(const std::string& query, bool paused);
  /// What a query runs on, each node after its inputs. They refer to one another as the query was planned.
  std::vector<RunningNode> nodesOf(const std::string& query);

  /// Throws UsageError without a state directory.
  void checkpoint();
  /// Once the graph has ended or stopped: takes a last checkpoint and finishes the graph.
  void finish();

  /// The door of a running live source, and the source behind it.
  std::pair<std::shared_ptr<Feed>, Source*> feedOf(const PlanNode& source);

  Graph& graph() { return graph_; }

 private:
  struct Running {
    PlanNodePtr node;
    std::string fingerprint;
    SavedNode saved;
    ColumnUse use;
    NodeId firstInput;
    /// Whether a later query may read it.
    bool joinable;
    Source* source;
    Sink* sink = nullptr;
    std::set<std::string> queries;
    /// For a source or sink, as of the last checkpoint.
    std::optional<std::string> lastState{};
  };

  void addGeneration(std::vector<QueryPlan> queries, std::uint64_t generation, Recovery* recovery);
  void addGroup(const std::vector<QueryPlan>& queries, std::uint64_t generation, Recovery* recovery);
  void removeNodesOf(const std::string& query);
  void checkpointUntilEnd();
  void watchUntilEnd();
  void saveCheckpoint();
  std::optional<NodeId> findJoinable(const PlanNode& node, const PhysicalPlan& plan, const ByNode<NodeId>& ids) const;
  NodeSpec instantiate(const PlanNode& node, NodeId id, const ColumnUse& use, const ByNode<NodeId>& ids,
                       const std::string& key);

  DeploymentSettings settings_;
  Notices notices_;
  std::shared_ptr<ReplayClock> replayClock_;
  std::mutex mutex_;
  std::map<NodeId, Running> running_;
  std::multimap<std::string, NodeId> joinable_;
  std::map<std::string, ClockHeartbeat> clocks_;
  NodeId nextId_ = 1;
  std::map<std::string, std::uint64_t> generations_;
  std::map<std::string, std::vector<RunningNode>> nodesByQuery_;
  std::multimap<std::string, SavedNode> retired_;
  std::uint64_t nextGeneration_ = 0;
  bool begun_ = false;
  bool finished_ = false;
  std::optional<StateDirectory> stateDirectory_;
  Graph graph_;
  std::thread checkpointer_;
  std::thread watcher_;
};

}  // namespace nostos
