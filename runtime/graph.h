// A running graph of sources, operators and sinks, which can change while rows flow.
#pragma once

#include <condition_variable>
#include <map>
#include <memory>
#include <mutex>
#include <set>
#include <vector>

#include "runtime/lane.h"
#include "runtime/message.h"
#include "runtime/run_state.h"
#include "runtime/scheduler.h"

namespace nostos {

class SinkNode;
class SourceNode;

/// Any thread may call any member, but a sink must not call those that wait: change, sync, snapshot and finish.
class Graph {
 public:
  explicit Graph(GraphSettings settings);
  /// Stops and finishes, and drops any error.
  ~Graph();

  void change(GraphChange change);
  /// Lets the sources that were added begin to read.
  void startSources();

  /// Returns when all that the sources have accepted has gone as far as it can, and the sinks are flushed.
  void sync();
  /// Hands over the state of every node at one consistent cut. Returns why that state must not be kept, if so: a stop
  /// made a sink drop rows that it counts as passed, or a node's failure is confined. Throws the run's error.
  std::optional<std::string> snapshot(const StateTaker& take);

  std::shared_ptr<Feed> feed(NodeId source) const;
  void setPaused(NodeId sink, bool paused);
  /// Makes a node fail even in the middle of its work, so that no barrier waits for it.
  void abandon(NodeId id, const std::string& cause);
  std::set<NodeId> endedSources() const;
  /// What an Inspectable operator holds. Nothing if there is no such node, or it stays busy for longer than that.
  std::optional<Batch> inspect(NodeId id, Duration patience) const;

  /// Ends the reading, and closes no window.
  void stop();
  /// Stops, and keeps the error if it is the first.
  void fail(std::exception_ptr error);
  bool stopped() const;
  bool awaitStop(Duration patience);
  /// Waits until every source has ended or the run has stopped, at most for `patience`, and says whether it has.
  bool awaitEnd(Duration patience);
  /// Once the run has ended or stopped: delivers the rest, closes the sinks and throws the first error.
  void finish();
  void throwIfFailed() const;

  std::vector<NodeStatistics> statistics() const;

 private:
  using Nodes = std::map<NodeId, std::shared_ptr<Node>>;

  std::shared_ptr<Node> makeNode(NodeSpec spec, const Nodes& known);
  Nodes makeNodes(GraphChange& change);
  void forget(const Node& node);
  template <class Kind>
  std::vector<std::shared_ptr<Kind>> nodesOf() const;
  /// Sends a barrier through the whole graph and waits. Sinks that are `leaving`, or all after a stop, get a grace.
  void sweep(const Barrier& visit, const std::set<NodeId>& leaving = {});
  void overLimit(const Node& noticedBy) const;

  RunState run_;
  /// One change or barrier at a time.
  std::mutex control_;
  bool finished_ = false;

  std::vector<std::shared_ptr<SourceNode>> unstarted_;

  mutable std::mutex mutex_;
  std::condition_variable changed_;
  Nodes nodes_;
  std::exception_ptr error_;
  bool stopped_ = false;

  // Last, so that their threads are gone before anything that they use.
  std::map<std::string, std::shared_ptr<Lane>> sharedLanes_;
  std::map<NodeId, std::shared_ptr<Lane>> lanes_;
  Scheduler scheduler_;
};

}  // namespace nostos
