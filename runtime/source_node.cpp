#include "runtime/source_node.h"

#include <algorithm>

#include "runtime/work_ahead.h"

namespace nostos {
namespace {

/// In units of a small chunk.
constexpr std::size_t kLargeChunkCost = 256;

}  // namespace

/// One place in the sequence: a chunk, a barrier, an error, or with none of them the end of input.
struct SourceNode::Item final : Task {
  std::shared_ptr<SourceNode> node;
  std::unique_ptr<Chunk> chunk;
  std::shared_ptr<const Barrier> barrier;
  std::exception_ptr error;
  bool halts = false;
  std::int64_t arrival = steadyNow();
  Ticket ticket;
  std::shared_ptr<WorkAhead> ahead;
  /// Also orders the hand-over to a worker and back in a way that ThreadSanitizer can see.
  std::atomic<bool> ready = false;

  void run() noexcept override {
    static_cast<void>(ready.load(std::memory_order_acquire));
    const std::shared_ptr<SourceNode> owner = std::move(node);
    try {
      if (chunk->small()) {
        chunk->decode();
      } else {
        decodeLarge(*owner);
      }
    } catch (...) {
      error = std::current_exception();
    }
    ready.store(true, std::memory_order_release);
    owner->wake(true);
  }

  void decodeLarge(SourceNode& owner) {
    const std::int64_t began = steadyNow();
    chunk->decode();
    const Batch expected = owner.run_.settings.threads > 1 ? chunk->expectedRows() : Batch();
    owner.addTimeOffTurn(steadyNow() - began);
    if (!expected.empty()) ahead = WorkAhead::of(owner, {&expected, 1});
  }
};

struct SourceNode::Credit {
  Credit(std::shared_ptr<SourceNode> lender, std::size_t lent) : node(std::move(lender)), amount(lent) {}
  Credit(const Credit&) = delete;
  ~Credit() {
    {
      const std::scoped_lock lock(node->mutex_);
      node->credit_ += amount;
      // Waking a reader costs as much as decoding hundreds of rows, so it is woken to submit several chunks at once.
      if (2 * node->credit_ < node->fullCredit_) return;
    }
    node->mayProceed_.notify_all();
  }

  std::shared_ptr<SourceNode> node;
  std::size_t amount;
};

SourceNode::SourceNode(NodeSpec spec, RunState& run, Scheduler::FlowNode& flowNode)
    : Node(std::move(spec.description), {}, run, flowNode),
      source_(std::move(spec.source)),
      recorder_(std::move(spec.recorder)),
      fullCredit_((2 * run.settings.threads + 4) * kLargeChunkCost),
      credit_(fullCredit_) {}

void SourceNode::start() {
  if (*ended_) return;
  reader_ = std::thread([this] {
    try {
      source_->read(*this);
    } catch (...) {
      enqueueLast(std::current_exception(), false);
    }
  });
}

void SourceNode::stop() {
  {
    const std::scoped_lock lock(mutex_);
    if (stopped_.exchange(true)) return;
  }
  mayProceed_.notify_all();
  source_->interrupt();
}

void SourceNode::join() {
  if (reader_.joinable()) reader_.join();
}

Feed::Result SourceNode::submit(std::unique_ptr<Chunk> chunk, Wait wait) {
  const bool small = chunk->small();
  const std::size_t cost = small ? 1 : kLargeChunkCost;
  const auto item = std::make_shared<Item>();
  {
    std::unique_lock lock(mutex_);
    const auto refused = [&] { return stopped_ || lastEnqueued_; };
    const auto hasRoom = [&] { return credit_ >= cost && !(ahead_ && wait == Wait::ForTurn); };
    if (wait != Wait::Never && !hasRoom()) {
      mayProceed_.wait(lock, [&] { return refused() || hasRoom(); });
      item->arrival = steadyNow();
    }
    if (refused()) return Result::Stopped;
    if (!hasRoom()) return Result::Full;
    credit_ -= cost;
    item->node = std::static_pointer_cast<SourceNode>(shared_from_this());
    item->chunk = std::move(chunk);
    item->ticket = std::make_shared<const Credit>(item->node, cost);
    item->ready.store(false, std::memory_order_release);
    sequence_.push_back(item);
  }
  if (small) {
    item->run();
  } else {
    Scheduler::spawn(flowNode(), item);
  }
  return Result::Accepted;
}

void SourceNode::enqueueLast(std::exception_ptr error, bool halts) {
  std::unique_lock lock(mutex_);
  // A stop closes no window, and what a source throws on being interrupted is no failure.
  if (stopped_ || std::exchange(lastEnqueued_, true)) return;
  auto item = std::make_shared<Item>();
  item->error = std::move(error);
  item->halts = halts;
  mayProceed_.notify_all();
  enqueueReady(lock, std::move(item));
}

void SourceNode::inject(std::shared_ptr<const Barrier> barrier) {
  auto item = std::make_shared<Item>();
  item->barrier = std::move(barrier);
  std::unique_lock lock(mutex_);
  enqueueReady(lock, std::move(item));
}

void SourceNode::enqueueReady(std::unique_lock<std::mutex>& lock, std::shared_ptr<Item> item) {
  item->ready = true;
  sequence_.push_back(std::move(item));
  lock.unlock();
  wake(false);
}

bool SourceNode::drain() {
  for (;;) {
    std::unique_lock lock(mutex_);
    if (sequence_.empty() || !sequence_.front()->ready.load(std::memory_order_acquire)) return true;
    const std::shared_ptr<Item> item = std::move(sequence_.front());
    sequence_.pop_front();
    lock.unlock();
    if (item->barrier) {
      pass(item->barrier);
      continue;
    }
    origin_.arrival = item->arrival;
    origin_.ticket = std::move(item->ticket);
    origin_.ahead = std::move(item->ahead);
    guarded([&] { emitItem(*item); });
    item->chunk.reset();
    origin_.release();
  }
}

void SourceNode::emit(Batch batch, std::size_t port) {
  if (recorder_) recorder_->rows(batch, port);
  Node::emit(std::move(batch), port);
}

void SourceNode::emitItem(Item& item) {
  if (item.halts) run_.skew.releaseAll();
  if (!item.error && !item.halts) {
    try {
      if (item.chunk) {
        item.chunk->emit(*this);
      } else {
        source_->finish(*this);
      }
    } catch (...) {
      item.error = std::current_exception();
    }
  }
  const bool last = !item.chunk && !item.error;
  origin_.sourceTime = source_->latest();
  const Time heartbeat = last && !item.halts ? kInfinity : source_->heartbeat();
  if (recorder_) recorder_->time(heartbeat, origin_.sourceTime, source_->counts());
  send(heartbeat);
  if (item.error) std::rethrow_exception(item.error);
  trackState(0);
  if (!last) return;
  *ended_ = true;
  run_.sourceEnded();
}

void SourceNode::setAhead(bool ahead) {
  {
    const std::scoped_lock lock(mutex_);
    ahead_ = ahead;
  }
  mayProceed_.notify_all();
}

void SourceNode::noteMergedTime(Time time) {
  for (Time known = mergedTime_; known < time && !mergedTime_.compare_exchange_weak(known, time);) {
  }
}

void SourceNode::noteMergedWith(const std::vector<Node*>& sources) {
  if (!source_->accompaniesOthers()) return;
  const std::scoped_lock lock(mutex_);
  for (const Node* each : sources) {
    const auto& other = dynamic_cast<const SourceNode&>(*each);
    if (!other.source_->accompaniesOthers()) endsOfAccompanied_.insert(other.ended_);
  }
}

Time SourceNode::mergedTime() const {
  const std::scoped_lock lock(mutex_);
  const bool isAlone = !endsOfAccompanied_.empty() &&
                       std::ranges::all_of(endsOfAccompanied_, [](const auto& ended) { return ended->load(); });
  return isAlone ? kInfinity : mergedTime_.load();
}

NodeStatistics SourceNode::statistics() const {
  NodeStatistics figures = Node::statistics();
  figures.role = NodeStatistics::Role::Source;
  figures.source = source_->counts();
  figures.details = source_->details();
  return figures;
}

void SourceNode::persist(Archive& archive) {
  Node::persist(archive);
  bool hasEnded = *ended_;
  archive(hasEnded);
  source_->persist(archive);
  if (archive.loading()) *ended_ = lastEnqueued_ = hasEnded;
}

}  // namespace nostos
