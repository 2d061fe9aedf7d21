// Runs a sink: on the workers while it need not block, and on its lane when it must.
#pragma once

#include <mutex>

#include "runtime/lane.h"
#include "runtime/reader_node.h"

namespace nostos {

class SinkNode final : public ReaderNode {
 public:
  SinkNode(NodeSpec spec, std::vector<Node*> upstream, RunState& run, Scheduler::FlowNode& flowNode, Lane& lane,
           const SinkNode* predecessor)
      : ReaderNode(std::move(spec.description), std::move(upstream), run, flowNode),
        sink_(predecessor != nullptr ? predecessor->sink_ : std::move(spec.sink)),
        encoder_(predecessor != nullptr ? predecessor->encoder_ : spec.encoder),
        lane_(lane),
        paused_(spec.paused),
        upstreamKeys_(std::move(spec.upstream)) {}

  /// At its last barrier, while its successor is held: leaves the sink open, and passes the counts on.
  void handOver(SinkNode& successor);
  /// Any thread.
  void interrupt();
  /// Any thread. Whether an interruption has made it drop rows.
  bool gaveUp() const { return sink_->undelivered() > undeliveredBeforeInterruption_; }
  /// Any thread. A paused sink counts its rows and drops them, so it holds nothing up.
  void setPaused(bool paused) { paused_ = paused; }

  /// Any thread. Its input may end before its sources do, as after a LIMIT.
  bool ended() const { return ended_; }
  bool activeElsewhere() const override { return onLane_ || ReaderNode::activeElsewhere(); }
  NodeStatistics statistics() const override;
  void persist(Archive& archive) override;
  void leaveGraph() override;

 private:
  static constexpr std::uint64_t kNotInterrupted = UINT64_MAX;

  bool drain() override;
  void consume(const Input& input) override;
  std::unique_ptr<Prepared> prepare(std::size_t port, const Batch& batch) override;
  void finishTaken() override { sink_->tryFlush(); }
  void delivered();
  void closeSink();

  std::shared_ptr<Sink> sink_;
  std::shared_ptr<EncodesAhead> encoder_;
  Lane& lane_;
  std::atomic<bool> onLane_ = false;
  std::atomic<bool> ended_ = false;
  bool closed_ = false;
  std::shared_ptr<const Barrier> barrier_;

  struct Written {
    Origin origin;
    std::size_t rows;
  };
  /// Their tickets are kept until the rows are out, which is how a slow sink slows its sources.
  std::vector<Written> unflushed_;

  std::atomic<bool> paused_;
  /// Until the sink has heard them, which waits for its state and for its predecessor.
  std::optional<std::multimap<std::string, std::string>> upstreamKeys_;
  std::atomic<std::uint64_t> undeliveredBeforeInterruption_ = kNotInterrupted;
  std::atomic<std::uint64_t> rowsOfPredecessors_ = 0;
  std::atomic<std::uint64_t> skipped_ = 0;
  /// Zero unless it is delivering on its lane.
  std::atomic<std::int64_t> flushingSince_ = 0;
  mutable std::mutex latencyMutex_;
  LatencyHistogram latency_;
};

}  // namespace nostos
