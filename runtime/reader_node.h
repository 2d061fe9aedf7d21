// A node with inputs: it takes messages off its edges, merges them, and lines barriers up.
#pragma once

#include <deque>
#include <future>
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

 private:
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

class OperatorNode final : public ReaderNode {
 public:
  OperatorNode(NodeSpec spec, std::vector<Node*> upstream, RunState& run, Scheduler::FlowNode& flowNode)
      : ReaderNode(std::move(spec.description), std::move(upstream), run, flowNode), operator_(std::move(spec.op)) {}

  void persist(Archive& archive) override;
  /// Any thread. The answer comes with the node's next turn, and is empty unless its operator is Inspectable.
  std::shared_future<Batch> inspect();

 private:
  bool drain() override;
  void consume(const Input& input) override;
  void answerInspection();

  std::unique_ptr<Operator> operator_;
  std::atomic<bool> isInspected_ = false;
  std::mutex inspectionMutex_;
  std::promise<Batch> inspection_;
  std::shared_future<Batch> inspected_;
};

}  // namespace nostos
