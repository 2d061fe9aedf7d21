// The interface of a physical operator: a plain class that one thread calls at a time.
#pragma once

#include <span>

#include "nostos/archive.h"
#include "nostos/batch.h"

namespace nostos {

/// Rows [begin, end) of one port's batch, which are neighbours in merged order.
struct RowRun {
  std::uint32_t port;
  std::uint32_t begin;
  std::uint32_t end;
};

/// The next stretch of an operator's input. Where one stretch stops and the next begins depends on timing, so results
/// must not depend on it.
struct Input {
  /// One for each input port, possibly empty.
  std::span<const Batch> batches;
  /// All rows of `batches` in merged order.
  std::span<const RowRun> runs;
  /// Ends for open rows of earlier stretches. No row arrives before every end up to its start has.
  std::span<const Close> closes;
  /// No later row starts before this, and no open row ends before it. kInfinity is the end of input.
  Time heartbeat = kBeginning;
  /// The greatest timestamp or heartbeat that any source upstream has accepted.
  Time sourceTime = kBeginning;
  /// When the newest event behind this stretch reached its source, on the clock of Output::now.
  std::int64_t arrival = 0;

  const Batch& batch(std::size_t port = 0) const { return batches[port]; }
  bool finished() const { return heartbeat == kInfinity; }
};

class Output {
 public:
  /// Sends rows on. Their starts must not fall, nor lie before the operator's last heartbeat.
  virtual void emit(Batch batch, std::size_t port) = 0;
  void emit(Batch batch) { emit(std::move(batch), 0); }
  /// Ends open rows. Call it before emitting a row that starts at `end` or later.
  virtual void close(Time token, Time end) = 0;

  /// Counts values that became null through an overflow or a failed conversion.
  virtual void countFailures(std::size_t values) = 0;
  /// Counts rows that were dropped as out of order.
  virtual void countLate(std::size_t rows) = 0;
  /// Throws LimitError if state of this size passes the memory limit. State is measured between calls anyway, so only
  /// an operator that can grow by much more than its input needs this.
  virtual void checkMemory(std::size_t bytes) = 0;
  /// The limit on the state of all operators together, for one that can move state to disk. Zero is none.
  virtual std::size_t memoryLimit() const { return 0; }

  /// The number of rows after which an operator should emit what it has built.
  virtual std::size_t batchRows() const = 0;
  /// Nanoseconds on a steady clock.
  virtual std::int64_t now() const = 0;

 protected:
  ~Output() = default;
};

class Operator {
 public:
  virtual ~Operator() = default;

  /// Takes rows, a heartbeat, or both. Rows that it keeps must be copied, or one of them pins a whole batch.
  virtual void process(const Input& input, Output& output) = 0;
  /// Asked after each `process`: no later output starts before this. It must be kInfinity once the input's is.
  virtual Time heartbeat(Time inputHeartbeat) const { return inputHeartbeat; }
  /// Walks all state that outlives a call of `process`.
  virtual void persist(Archive& /*archive*/) {}
};

/// What an operator does with the ends of its input rows, some of which may be open.
enum class EndHandling : std::uint8_t {
  /// It copies them to its output without looking. The runtime passes the closes on.
  Copies,
  /// It ignores them, or follows the closes itself.
  Consumes,
  /// It looks at them and may copy them, so each row is held back until its end is known.
  Reads,
};

}  // namespace nostos
