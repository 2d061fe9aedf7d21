// How rows leave the graph. Encoding runs on the workers, and anything that can block on a thread of its own.
#pragma once

#include <cstdint>
#include <map>
#include <string>

#include "nostos/operator.h"

namespace nostos {

/// All members but `interrupt`, `suspend` and the constant ones are called one at a time, from any thread.
class Sink {
 public:
  virtual ~Sink() = default;

  /// Encodes or keeps the rows without blocking.
  virtual void write(const Input& input) = 0;
  /// Delivers what it can without blocking, and says whether that was everything.
  virtual bool tryFlush() = 0;
  /// Delivers the rest, on the sink's lane. While it blocks, the sources upstream run out of credit and pause.
  virtual void flush() = 0;
  /// The last call, after a flush, also when the run was stopped or has failed. It may block until interrupted.
  virtual void close() {}
  /// Any thread: makes `flush` and `close` give up from now on, counting the rows they could not deliver.
  virtual void interrupt() {}

  /// Sinks that name the same lane share one thread for `flush`. By default each has its own.
  virtual std::string lane() const { return {}; }
  virtual std::uint64_t undelivered() const { return 0; }
  /// Why a delivery last failed.
  virtual std::string problem() const { return {}; }
  /// Called when flushed. Loading happens before the first `write`.
  virtual void persist(Archive& /*archive*/) {}
  /// The rows that `persist` loaded, which an earlier run had not delivered.
  virtual std::uint64_t resumedRows() const { return 0; }
  /// The run has stopped and what `persist` last saved is on disk, so `close` may leave those rows to the next run.
  virtual void suspend() {}
  /// The names of the operators that feed it, each with a key that changes when an edit makes it start afresh. It comes
  /// before the first `write`, and again when its query is replaced.
  virtual void noteUpstream(const std::multimap<std::string, std::string>& /*keys*/) {}
  /// An edit puts it in the place of this closed sink of the same name and transport. It comes before the first
  /// `write`.
  virtual void succeed(Sink& /*earlier*/) {}
};

}  // namespace nostos
