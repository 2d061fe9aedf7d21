#include "runtime/edge.h"

#include <concurrentqueue.h>

#include <algorithm>
#include <new>

#include "nostos/error.h"

namespace nostos {
namespace {

#ifdef NDEBUG
constexpr bool kChecksEveryRow = false;
#else
constexpr bool kChecksEveryRow = true;
#endif

void checkOrder(const Message& message, Time promised) {
  if (message.heartbeat < promised) throw Error("a heartbeat fell");
  const Batch& batch = message.batch;
  if (!batch.empty() && batch.start(0) < promised) throw Error("a row came behind a heartbeat");
  if (!kChecksEveryRow) return;
  for (std::size_t row = 0; row < batch.size(); ++row) {
    if (row > 0 && batch.start(row) < batch.start(row - 1)) throw Error("starts fell within a batch");
    if (batch.end(row) <= batch.start(row)) throw Error("a row has an empty interval");
  }
  if (std::ranges::any_of(message.closes, [&](const Close& close) { return close.end < promised; })) {
    throw Error("a close came behind a heartbeat");
  }
}

}  // namespace

struct Edge::Queue {
  moodycamel::ConcurrentQueue<MessagePtr> messages{0};
  /// Order holds only per producer, and without a token that would be the thread.
  moodycamel::ProducerToken token{messages};
  Time promised = kBeginning;
};

Edge::Edge() : queue_(std::make_unique<Queue>()) {}

Edge::~Edge() = default;

void Edge::push(MessagePtr message) {
  if (!message->barrier) checkOrder(*message, std::exchange(queue_->promised, message->heartbeat));
  // Reading the count orders this after the pop that freed a block, in a way that ThreadSanitizer can see.
  static_cast<void>(size());
  if (!queue_->messages.enqueue(queue_->token, std::move(message))) throw std::bad_alloc();
  size_.fetch_add(1, std::memory_order_acq_rel);
}

MessagePtr Edge::pop() {
  MessagePtr message;
  while (!queue_->messages.try_dequeue_from_producer(queue_->token, message)) {
  }
  size_.fetch_sub(1, std::memory_order_acq_rel);
  return message;
}

}  // namespace nostos
