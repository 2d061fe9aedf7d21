// How input enters the graph. A source reads on a thread of its own and submits chunks, which are decoded in parallel
// and then emitted in the order of submission.
#pragma once

#include <cstdint>
#include <memory>

#include "nostos/operator.h"
#include "nostos/statistics.h"

namespace nostos {

class Chunk {
 public:
  virtual ~Chunk() = default;
  /// Runs on any thread, beside other chunks. An exception ends the source when this chunk's turn comes.
  virtual void decode() {}
  /// After `decode`, on its thread: the batch that `emit` will most likely give on port 0, if that is known.
  virtual Batch expectedRows() { return {}; }
  /// Runs in order of submission, never beside another `emit` or the source's ordered members, and must not block.
  /// What it emits before throwing is still delivered.
  virtual void emit(Output& output) = 0;
  /// A small chunk is decoded and run down the plan on the submitting thread.
  virtual bool small() const { return false; }
};

/// A source's door into the graph. Any thread may use it.
class Feed {
 public:
  enum class Wait : std::uint8_t {
    /// While too much is unprocessed, or the source is ahead of those it is merged with.
    ForTurn,
    /// Only while too much is unprocessed. For a host, which may feed the other source from the same thread.
    ForRoom,
    Never,
  };
  enum class Result : std::uint8_t { Accepted, Full, Stopped };

  /// The chunk's arrival time is when it is accepted.
  virtual Result submit(std::unique_ptr<Chunk> chunk, Wait wait) = 0;
  /// Ends the input after the chunks so far, which closes all windows.
  virtual void end() = 0;
  /// Says that no more chunks will come, and closes no window, as a stop does.
  virtual void halt() {}
  virtual bool stopped() const = 0;
  /// The greatest time of the sources that this one is merged with, which it follows while it is idle. For a source
  /// that `accompaniesOthers` it is kInfinity once they have all ended.
  virtual Time mergedTime() const { return kBeginning; }

 protected:
  ~Feed() = default;
};

class Source {
 public:
  virtual ~Source() = default;

  /// Runs on the source's own thread until it has called `feed.end()` or the feed has stopped. It may return earlier
  /// if other threads go on submitting. An exception ends the source after the chunks so far.
  virtual void read(Feed& feed) = 0;
  /// Any thread, once the feed has stopped: makes `read` return soon, even if it has not begun.
  virtual void interrupt() {}
  /// Any thread.
  virtual SourceCounts counts() const = 0;
  virtual SourceDetails details() const { return {}; }
  /// Any thread: the error for a reader that meets this bad value. Empty if it only drops the row.
  virtual std::string problemIn(std::size_t /*column*/, Time /*start*/) const { return {}; }
  /// Whether it has no time and no end of its own, as a table that is reloaded.
  virtual bool accompaniesOthers() const { return false; }
  /// Any thread: what `persist` last saved is on disk. The checkpoint before that one is kept too, and may be resumed.
  virtual void checkpointed() {}
  /// Asked in place of `read` when a run resumes after this source had ended: how much its input has grown since.
  virtual std::uint64_t unreadBytes() const { return 0; }

  // The ordered members run in sequence with Chunk::emit.

  /// Emits what was held back, at the end of input.
  virtual void finish(Output& output) = 0;
  /// No later row on any port starts before this.
  virtual Time heartbeat() const = 0;
  /// The greatest timestamp or heartbeat accepted.
  virtual Time latest() const = 0;
  /// The position after the last emitted chunk, and the rows held back. Loading happens before `read`.
  virtual void persist(Archive& archive) = 0;
};

}  // namespace nostos
