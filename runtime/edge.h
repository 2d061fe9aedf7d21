// A lock-free queue of messages from one output port to one input port.
#pragma once

#include <atomic>
#include <memory>

#include "runtime/message.h"

namespace nostos {

/// One thread at a time pushes and one at a time pops, though not always the same ones. The sources' credits bound it.
class Edge {
 public:
  Edge();
  ~Edge();

  void push(MessagePtr message);
  /// There must be one.
  MessagePtr pop();
  std::size_t size() const { return size_.load(std::memory_order_acquire); }

 private:
  struct Queue;
  std::unique_ptr<Queue> queue_;
  /// A failed dequeue does not prove the queue empty, so this count says when there is a message.
  std::atomic<std::size_t> size_ = 0;
};

}  // namespace nostos
