// A witness of everything that leaves a source, after its decisions on order, lateness and idleness.
#pragma once

#include "runtime/source.h"

namespace nostos {

/// Called in sequence with Chunk::emit, each time before the plan hears the same.
class Recorder {
 public:
  virtual ~Recorder() = default;
  virtual void rows(const Batch& batch, std::size_t port) = 0;
  virtual void time(Time heartbeat, Time latest, const SourceCounts& counts) = 0;
};

}  // namespace nostos
