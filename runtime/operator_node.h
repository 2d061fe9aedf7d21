// Runs an operator: in its own turn, or a staged one in rounds on all threads.
#pragma once

#include <future>

#include "runtime/pipeline.h"
#include "runtime/reader_node.h"

namespace nostos {

class OperatorNode final : public ReaderNode {
 public:
  OperatorNode(NodeSpec spec, std::vector<Node*> upstream, RunState& run, Scheduler::FlowNode& flowNode);

  void persist(Archive& archive) override;
  /// Any thread. The answer comes with the node's next turn, and is empty unless its operator is Inspectable.
  std::shared_future<Batch> inspect();
  Sifting sifting() const override { return staged_ != nullptr ? staged_->sifting() : Sifting(); }

 private:
  struct Worker final : Task {
    explicit Worker(OperatorNode& owner) : node(owner) {}
    void run() noexcept override { node.pipeline_.work(); }
    OperatorNode& node;
  };

  bool drain() override;
  void consume(const Input& input) override;
  std::unique_ptr<Prepared> prepare(std::size_t port, const Batch& batch) override;
  /// Whether the input has become a round.
  bool beginRound(const Input& input, std::span<const Close> relayed);
  Sifting siftingByReader();
  void finishTaken() override { emitRounds(0); }
  /// Emits the rounds that are done, and sees to it that at most `most` remain.
  void emitRounds(std::size_t most);
  void emitRound(Pipeline::Entry& entry);
  void answerInspection();

  std::unique_ptr<Operator> operator_;
  /// Null unless it is staged.
  StagedOperator* staged_;
  Worker worker_{*this};
  Pipeline pipeline_;
  /// Readers come and go at barriers.
  bool knowsReaders_ = false;

  std::atomic<bool> isInspected_ = false;
  std::mutex inspectionMutex_;
  std::promise<Batch> inspection_;
  std::shared_future<Batch> inspected_;
};

}  // namespace nostos
