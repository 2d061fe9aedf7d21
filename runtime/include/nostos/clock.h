// The clock of arrival times and of waits.
#pragma once

#include <chrono>
#include <cstdint>

namespace nostos {

inline std::int64_t steadyNow() {
  return std::chrono::nanoseconds(std::chrono::steady_clock::now().time_since_epoch()).count();
}

}  // namespace nostos
