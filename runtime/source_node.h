// Runs a source: it hands out credit, has chunks decoded on the workers, and puts them back in sequence.
#pragma once

#include <condition_variable>
#include <deque>
#include <mutex>
#include <set>
#include <thread>

#include "runtime/node.h"

namespace nostos {

class SourceNode final : public Node, public Feed {
 public:
  SourceNode(NodeSpec spec, RunState& run, Scheduler::FlowNode& flowNode);

  void start();
  /// Any thread. Chunks that were accepted still go through.
  void stop();
  void join();
  /// Whether its input has ended and gone down the plan.
  bool ended() const { return *ended_; }
  /// The barrier follows the chunks accepted so far, and needs no credit.
  void inject(std::shared_ptr<const Barrier> barrier);

  Result submit(std::unique_ptr<Chunk> chunk, Wait wait) override;
  void end() override { enqueueLast(nullptr, false); }
  void halt() override { enqueueLast(nullptr, true); }
  bool stopped() const override { return stopped_; }
  Time mergedTime() const override;

  std::string problemIn(std::size_t column, Time start) const override { return source_->problemIn(column, start); }
  void setAhead(bool ahead) override;
  void noteMergedTime(Time time) override;
  void noteMergedWith(const std::vector<Node*>& sources) override;
  NodeStatistics statistics() const override;
  void persist(Archive& archive) override;

 private:
  struct Item;
  struct Credit;

  void emit(Batch batch, std::size_t port) override;
  void enqueueLast(std::exception_ptr error, bool halts);
  void enqueueReady(std::unique_lock<std::mutex>& lock, std::shared_ptr<Item> item);
  bool drain() override;
  void emitItem(Item& item);

  std::unique_ptr<Source> source_;
  std::unique_ptr<Recorder> recorder_;
  std::thread reader_;

  mutable std::mutex mutex_;
  std::condition_variable mayProceed_;
  std::deque<std::shared_ptr<Item>> sequence_;
  std::size_t fullCredit_;
  std::size_t credit_;
  bool ahead_ = false;
  bool lastEnqueued_ = false;
  std::set<std::shared_ptr<const std::atomic<bool>>> endsOfAccompanied_;

  std::atomic<bool> stopped_ = false;
  const std::shared_ptr<std::atomic<bool>> ended_ = std::make_shared<std::atomic<bool>>(false);
  std::atomic<Time> mergedTime_ = kBeginning;
};

}  // namespace nostos
