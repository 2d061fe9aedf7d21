// A node with inputs: it takes messages off its edges, merges them, and lines barriers up.
#pragma once

#include <deque>
#include <optional>

#include "runtime/merge.h"
#include "runtime/node.h"

namespace nostos {

class ReaderNode : public Node {
 public:
  ReaderNode(NodeDescription description, std::vector<Node*> upstream, RunState& run, Scheduler::FlowNode& flowNode);

  Edge& edge(std::size_t port) { return edges_[port]; }

  NodeStatistics statistics() const override;
  void persist(Archive& archive) override;
  void leaveGraph() override;

 protected:
  /// Consumes the messages that are waiting. Returns a barrier once it has come on every input.
  std::shared_ptr<const Barrier> pull();
  virtual void consume(const Input& input) = 0;
  /// Before the node fails over its input, so that what came earlier still has its results.
  virtual void finishTaken() {}

 private:
  void takeSoundRows(std::size_t port, const Message& message);
  void take(std::size_t port, const Message& message);
  void reportSkew();

  std::deque<Edge> edges_;
  std::vector<std::atomic<std::uint64_t>> rowsByInput_;
  std::optional<Merge> merge_;
  /// What follows a barrier stays on its edge until the barrier has passed.
  std::vector<bool> atBarrier_;
  std::size_t barriersSeen_ = 0;
  std::vector<std::size_t> fullPorts_;
};

}  // namespace nostos
