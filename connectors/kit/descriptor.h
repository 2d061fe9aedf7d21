// Writes to descriptors, and the clock of their waits.
#pragma once

#include <chrono>
#include <string_view>

#include "nostos/clock.h"
#include "nostos/time.h"
#include "nostos/waiting.h"

namespace nostos {

/// The wall clock, in whole microseconds.
inline Time wallNow() {
  using namespace std::chrono;
  return duration_cast<microseconds>(system_clock::now().time_since_epoch()).count() * kMicrosecond;
}

/// While it lives, a write by this thread to a closed pipe or socket fails and raises no signal.
class PipeSignalBlock {
 public:
  PipeSignalBlock();
  PipeSignalBlock(const PipeSignalBlock&) = delete;
  PipeSignalBlock& operator=(const PipeSignalBlock&) = delete;
  ~PipeSignalBlock();

 private:
  bool wasBlocked_;
};

/// Whether the path, or "-" for standard input, is neither a regular file nor a folder.
bool isPipe(const std::string& path);

/// On failure errno has the cause.
bool writeAll(const Descriptor& file, std::string_view bytes);
bool writeAndSync(const Descriptor& file, std::string_view bytes);

}  // namespace nostos
