// What all nodes of one graph share.
#pragma once

#include <atomic>
#include <exception>

#include "nostos/clock.h"
#include "runtime/node_spec.h"
#include "runtime/skew_control.h"

namespace nostos {

struct RunState {
  GraphSettings settings;
  SkewControl skew;
  std::atomic<std::size_t> stateBytes = 0;
  /// Any thread: keeps the first error and stops the sources.
  std::function<void(std::exception_ptr)> fail;
  /// Any thread: a source or a sink has ended.
  std::function<void()> sourceEnded;
  /// Any thread: this node found the memory limit passed. It throws, unless another node is made to fail instead.
  std::function<void(const Node&)> overLimit;
};

}  // namespace nostos
