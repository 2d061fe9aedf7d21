// A node with inputs: it takes messages off its edges, merges them, and lines barriers up.
#pragma once

#include <deque>
#include <optional>

#include "runtime/backoff.h"
#include "runtime/merge.h"
#include "runtime/node.h"
#include "runtime/staged_operator.h"

namespace nostos {

class ReaderNode : public Node {
 public:
  ReaderNode(NodeDescription description, std::vector<Node*> upstream, RunState& run, Scheduler::FlowNode& flowNode);

  Edge& edge(std::size_t port) { return edges_[port]; }

  // These are for any thread.

  /// Does what it can for a batch that is expected on that port. Null for nothing.
  std::unique_ptr<Prepared> workAhead(std::size_t port, const Batch& batch) noexcept;
  void noteWorkInVain() { ahead_.noteFailure(); }
  virtual Sifting sifting() const { return {}; }
  void countSiftedIn(std::size_t rows) { siftedIn_.fetch_add(rows, std::memory_order_relaxed); }

  NodeStatistics statistics() const override;
  void persist(Archive& archive) override;
  void leaveGraph() override;

 protected:
  /// Consumes the messages that are waiting. Returns a barrier once it has come on every input.
  std::shared_ptr<const Barrier> pull();
  virtual void consume(const Input& input) = 0;
  virtual std::unique_ptr<Prepared> prepare(std::size_t port, const Batch& batch) = 0;
  /// What `prepare` gave for these rows, if anything.
  std::unique_ptr<Prepared> takePrepared(const Input& input);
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
  Backoff ahead_;
  std::atomic<std::uint64_t> siftedIn_ = 0;
};

}  // namespace nostos
