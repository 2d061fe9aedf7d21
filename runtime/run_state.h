// What all nodes of one graph share.
#pragma once

#include <atomic>
#include <exception>

#include "runtime/node_spec.h"
#include "runtime/skew_control.h"
#include "runtime/steady_clock.h"

namespace nostos {

struct RunState {
  GraphSettings settings;
  SkewControl skew;
  std::atomic<std::size_t> stateBytes = 0;
  /// Any thread: keeps the first error and stops the sources.
  std::function<void(std::exception_ptr)> fail;
  /// Any thread: a source has ended.
  std::function<void()> sourceEnded;
  /// Any thread: throws the LimitError that names the node with the most state.
  std::function<void()> throwOverLimit;
};

}  // namespace nostos
