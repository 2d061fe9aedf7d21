// What edges carry: rows, heartbeats and barriers, all in one sequence.
#pragma once

#include <functional>
#include <memory>
#include <vector>

#include "nostos/batch.h"

namespace nostos {

class Node;
class WorkAhead;

/// Part of a source's credit, which returns to it when the last message that came of one chunk has been processed.
using Ticket = std::shared_ptr<const void>;

/// Where a message came from. Operators do not handle this: what they emit inherits it from their input.
struct Origin {
  Time sourceTime = kBeginning;
  std::int64_t arrival = 0;
  Ticket ticket;
  /// An operator upstream is in the middle of a call that gives many batches, and only waiting here holds it back.
  bool inBurst = false;
  std::shared_ptr<WorkAhead> ahead{};

  /// Lets go of what belongs to one message alone.
  void release() {
    ahead.reset();
    ticket.reset();
  }
};

/// A consistent cut. Each node calls it once, when it has processed all that came before it on every input.
using Barrier = std::function<void(Node&)>;

struct Message {
  Batch batch;
  std::vector<Close> closes;
  Time heartbeat = kBeginning;
  Origin origin;
  /// If set, the message is nothing else.
  std::shared_ptr<const Barrier> barrier;
};

using MessagePtr = std::shared_ptr<const Message>;

}  // namespace nostos
