#include "runtime/sink_node.h"

namespace nostos {

void SinkNode::consume(const Input& input) {
  if (const auto keys = std::exchange(upstreamKeys_, std::nullopt)) sink_->noteUpstream(*keys);
  heartbeat_.store(input.heartbeat, std::memory_order_relaxed);
  std::size_t rows = 0;
  for (const Batch& batch : input.batches) rows += batch.size();
  if (rows == 0 && input.closes.empty() && !input.finished()) return;
  if (paused_ || closed_) {
    add(skipped_, std::exchange(rows, 0));
    if (closed_ || input.closes.empty()) return;
    // What it was told before the pause may still end.
    const std::vector<Batch> none(input.batches.size());
    sink_->write({.batches = none, .closes = input.closes, .heartbeat = std::min(input.heartbeat, kMaxTime)});
  } else {
    if (std::unique_ptr<Prepared> encoded = takePrepared(input)) encoder_->expect(std::move(encoded));
    sink_->write(input);
  }
  noteForks();
  unflushed_.push_back({origin_, rows});
  // It holds this node, and the rows are in the sink by now.
  unflushed_.back().origin.ahead.reset();
}

std::unique_ptr<Prepared> SinkNode::prepare(std::size_t /*port*/, const Batch& batch) {
  return encoder_ && description().inputs.size() == 1 ? encoder_->encode(batch) : nullptr;
}

bool SinkNode::drain() {
  // Each turn on the lane flushes once, so that a busy sink does not keep it from the others.
  for (bool mayBlock = onLane_.exchange(false);; mayBlock = false) {
    if (!barrier_) barrier_ = pull();
    guarded([&] {
      if (!unflushed_.empty() && sink_->tryFlush()) delivered();
    });
    if (failed()) unflushed_.clear();
    const bool ending = heartbeat_.load(std::memory_order_relaxed) == kInfinity && !closed_;
    if (unflushed_.empty() && !barrier_ && !ending) return true;
    if (!mayBlock) {
      onLane_ = true;
      lane_.post([this, self = shared_from_this()] { takeTurn(); });
      return false;
    }
    flushingSince_ = steadyNow();
    guarded([&] {
      if (!unflushed_.empty()) sink_->flush();
    });
    delivered();
    if (ending) {
      closeSink();
      ended_ = true;
      run_.sourceEnded();
    }
    flushingSince_ = 0;
    if (!barrier_) return true;
    pass(std::exchange(barrier_, nullptr));
  }
}

void SinkNode::delivered() {
  const std::int64_t time = steadyNow();
  const std::scoped_lock lock(latencyMutex_);
  for (const Written& written : unflushed_) {
    if (written.rows > 0) latency_.add(time - written.origin.arrival, written.rows);
  }
  unflushed_.clear();
}

void SinkNode::closeSink() {
  if (!std::exchange(closed_, true)) guarded([&] { sink_->close(); });
}

void SinkNode::handOver(SinkNode& successor) {
  successor.closed_ = std::exchange(closed_, true);
  successor.skipped_ = skipped_.load();
  successor.rowsOfPredecessors_ = rowsOfPredecessors_ + ReaderNode::statistics().rowsIn;
}

void SinkNode::interrupt() {
  std::uint64_t unset = kNotInterrupted;
  undeliveredBeforeInterruption_.compare_exchange_strong(unset, sink_->undelivered());
  sink_->interrupt();
}

void SinkNode::leaveGraph() {
  closeSink();
  ReaderNode::leaveGraph();
}

void SinkNode::persist(Archive& archive) {
  ReaderNode::persist(archive);
  if (!archive.measuring()) sink_->persist(archive);
}

NodeStatistics SinkNode::statistics() const {
  NodeStatistics figures = ReaderNode::statistics();
  figures.role = NodeStatistics::Role::Sink;
  figures.rowsIn += sink_->resumedRows() + rowsOfPredecessors_;
  figures.undelivered = skipped_ + sink_->undelivered();
  figures.problem = sink_->problem();
  if (const std::int64_t since = flushingSince_; since != 0) figures.blockedFor = steadyNow() - since;
  const std::scoped_lock lock(latencyMutex_);
  figures.latency = latency_;
  return figures;
}

}  // namespace nostos
