// Pauses a source that has run ahead in event time of those it is merged with.
//
// A merge never stops draining its inputs, because one source may reach it by a fast and a slow path. So its buffers
// are bounded here instead: a source pauses when it has filled a merge's buffer, unless a full merge is waiting for
// it. Every full merge waits for some source, so they cannot all pause.
#pragma once

#include <atomic>
#include <map>
#include <mutex>
#include <set>
#include <vector>

namespace nostos {

class Node;

class SkewControl {
 public:
  /// The ports of a merge at which too much is waiting. None when it is no longer full, or leaves the graph.
  void setFullPorts(const Node& merge, std::vector<std::size_t> ports);
  /// Some merge now waits for another port.
  void laggingChanged();
  /// Pauses no source from now on, because one that they may be waiting for has halted.
  void releaseAll();

 private:
  void decide();

  std::mutex mutex_;
  std::map<const Node*, std::vector<std::size_t>> full_;
  std::set<Node*> paused_;
  bool released_ = false;
  std::atomic<bool> anyFull_ = false;
};

}  // namespace nostos
