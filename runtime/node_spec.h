// What the planner hands to the graph.
#pragma once

#include <functional>
#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "runtime/recorder.h"
#include "runtime/sink.h"
#include "runtime/source.h"

namespace nostos {

using NodeId = std::uint64_t;

struct NodeInput {
  NodeId node = 0;
  std::size_t port = 0;
  /// Whether its rows may be open.
  bool open = false;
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
  /// It came later than the plan that the run is for, which it must not harm: its merge pauses only guest sources, and
  /// past the memory limit it is the first to fail.
  bool guest = false;
};

struct NodeSpec {
  NodeDescription description;
  /// Exactly one is set.
  std::unique_ptr<Operator> op;
  std::unique_ptr<Source> source;
  std::unique_ptr<Sink> sink;
  /// What Graph::snapshot gave for an equal node.
  std::optional<std::string> state;
  std::uint32_t stateFormat = Archive::kFormat;
  /// For a source, if its run is recorded.
  std::unique_ptr<Recorder> recorder;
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
  /// Called before a node runs, so that a stress test can disturb the schedule.
  std::function<void()> beforeRun;
};

}  // namespace nostos
