// How a transport gives its input to a plan. It hands over bytes, and the engine decodes, orders and counts the rows.
#pragma once

#include <functional>
#include <memory>
#include <optional>
#include <span>
#include <string>
#include <string_view>

#include "nostos/archive.h"
#include "nostos/time.h"

struct pollfd;

namespace nostos {

/// A reader's door into the plan, for the thread that runs `Reader::read`.
class Intake {
 public:
  /// Gathers a message for the next `submit`. `number` is the position that it reports if it is malformed.
  virtual void add(std::string_view payload, std::uint64_t number) = 0;
  /// Counts a message that is meant to give no row, such as a tombstone.
  virtual void ignore() = 0;
  /// Whether enough is gathered that it should be submitted.
  virtual bool full() const = 0;
  /// Sends what was gathered down the plan, and blocks while the plan is behind. `passed` runs just before those rows
  /// leave, never beside `Reader::persist`: it is where a position moves on. False once the run has stopped.
  virtual bool submit(std::function<void()> passed = {}) = 0;

  /// Waits for at most `timeout`, or until a descriptor is ready. The time counts as the source's silence. False once
  /// the run has stopped.
  virtual bool wait(Duration timeout, std::span<pollfd> watched = {}) = 0;

  /// Any thread: counts messages that are known to be gone.
  virtual void countLost(std::uint64_t messages) = 0;

  // For a reader that merges partitions by time.

  /// Nothing if the message gives no row, or the source is a table.
  virtual std::optional<Time> startOf(std::string_view payload) = 0;
  /// The source's settings of these names, or zero.
  virtual Duration maxJump() const = 0;
  virtual Duration idleTimeout() const = 0;

 protected:
  ~Intake() = default;
};

class Reader {
 public:
  virtual ~Reader() = default;

  /// Runs on a thread of its own. Returning ends the input, unless the run has stopped.
  virtual void read(Intake& intake) = 0;
  /// Walks the position after the messages that have passed. Loading happens before `read`.
  virtual void persist(Archive& /*archive*/) {}
  /// Any thread: what `persist` last saved is on disk. The checkpoint before that one is kept too, and may be resumed.
  virtual void checkpointed() {}
};

}  // namespace nostos
