// What the planner hands to the graph.
#pragma once

#include <functional>
#include <memory>
#include <optional>
#include <set>
#include <string>
#include <vector>

#include "nostos/sink.h"
#include "runtime/prepared.h"
#include "runtime/recorder.h"
#include "runtime/source.h"

namespace nostos {

using NodeId = std::uint64_t;

struct NodeInput {
  NodeId node = 0;
  std::size_t port = 0;
  /// Whether its rows may be open.
  bool open = false;
  /// From a source: the columns in which a bad value costs this reader the row, and whether it may fail over one.
  std::vector<std::size_t> checked{};
  bool mayFail = true;
};

struct NodeDescription {
  NodeId id = 0;
  std::string name;
  std::string kind;
  /// For the message when its state passes the memory limit.
  std::string place;
  std::string growthHint;
  std::vector<NodeInput> inputs;
  std::size_t outputs = 1;
  bool relaysCloses = false;
  /// Cheaper than a hop to another thread, so it always runs on the sender's.
  bool light = false;
  bool readsSourceTime = false;
  /// It came later than the plan that the run is for, which it must not harm: its merge pauses only secondary sources,
  /// and past the memory limit it is the first to fail.
  bool secondary = false;
};

/// Saves or loads all of one node's state.
using StateWalk = std::function<void(Archive&)>;
/// Gets each node's walk while that node stands at a barrier, so on any thread and beside other calls.
using StateTaker = std::function<void(NodeId, const StateWalk&)>;

struct NodeSpec {
  NodeDescription description;
  /// Exactly one is set.
  std::unique_ptr<Operator> op;
  std::unique_ptr<Source> source;
  std::unique_ptr<Sink> sink;
  /// If set, it is called before the node runs, to load what Graph::snapshot gave for an equal node.
  std::function<void(const StateWalk&)> restore;
  /// For a source, if its run is recorded.
  std::unique_ptr<Recorder> recorder;
  /// In place of `sink`: a sink that leaves in the same change, whose open file or connection goes on under this node.
  std::optional<NodeId> predecessor;
  bool paused = false;
  /// For Sink::noteUpstream.
  std::multimap<std::string, std::string> upstream{};
  /// For a sink, if its rows can be encoded ahead.
  std::shared_ptr<EncodesAhead> encoder{};
};

/// What happens to a graph at one barrier.
struct GraphChange {
  /// With ascending ids, each after its inputs. They see what the running sources accept from the barrier on.
  std::vector<NodeSpec> added{};
  /// No node that stays may read one of these. What their sources have accepted is delivered first.
  std::set<NodeId> leaving{};
  /// Hears which of all sources have ended, once the added nodes are restored. If it throws, nothing has changed.
  std::function<void(const std::set<NodeId>& endedSources)> review{};
  /// Gets the last state of each sink that leaves, even of one that has failed.
  StateTaker onSinkLeft{};
};

struct GraphSettings {
  std::size_t threads = 1;
  std::size_t batchRows = 8192;
  /// On the state of all operators together. Zero is none.
  std::size_t memoryLimit = 0;
  /// How long sinks get to deliver after a stop or a removal.
  Duration sinkGrace = 3 * kSecond;
  /// A node that fails then stops alone, and shows the error in its statistics. The caller must remove it, with all
  /// that reads it.
  bool confinesFailures = false;
  /// Whether its state may be resumed by another run, with other threads.
  bool isCheckpointed = false;
  /// Called before a node runs, so that a stress test can disturb the schedule.
  std::function<void()> beforeRun;
};

}  // namespace nostos
