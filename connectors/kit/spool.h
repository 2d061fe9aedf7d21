// A queue of records on disk, between a thread that must never wait and one that may.
#pragma once

#include <map>
#include <memory>
#include <mutex>

#include "connectors/kit/descriptor.h"

namespace nostos {

/// As a record it is the time, a flag, the topic, a zero byte and the payload.
struct SpooledMessage {
  Time arrival;
  bool retained;
  std::string_view topic;
  std::string_view payload;

  static SpooledMessage from(std::string_view record);
  void writeTo(std::string& record) const;
};

/// The records stand in numbered files, each after its length and checksum. Every run begins a new file, so what a
/// crash has left of a record is the end of its file.
class Spool {
 public:
  struct Position {
    std::uint64_t file = 0;
    std::uint64_t offset = 0;
  };

  /// Finds what an earlier run has left in the folder. Without a folder nothing outlives the spool, and a short queue
  /// stays in memory. At most `limit` bytes wait to be read.
  Spool(std::string folder, std::uint64_t limit);

  // For the writing thread.

  /// False if it is full.
  bool append(std::string_view record);
  /// Writes what was appended, which from then on can be read and outlives the process.
  void write();

  // For the reading thread.

  /// Good until the next call. Nothing if all that was written has been read.
  std::optional<std::string_view> read();
  Position position() const { return position_; }

  // For any thread.

  /// Readable from a `write` until `read` has given nothing.
  int descriptor() const { return written_.descriptor(); }
  /// Removes the files before that of `position`.
  void release(Position position);
  /// A checkpoint is saving this position. If it is being loaded, reading goes on there, or `position` is corrected.
  void noteCheckpoint(Position& position, bool isLoading);
  /// That checkpoint is on disk. Makes what was written outlive a power cut, and removes what neither it nor the one
  /// before needs.
  void checkpointed();

 private:
  struct File {
    std::shared_ptr<Descriptor> descriptor;
    std::uint64_t size = 0;
    std::uint64_t synced = 0;
  };

  std::string pathOf(std::uint64_t file) const;
  void beginFile();
  void seek(Position position);
  void sync();
  std::optional<std::string_view> takeBuffered();
  bool refill();

  std::string folder_;
  std::uint64_t limit_;
  /// The number of this run's first file.
  std::uint64_t firstNew_ = 1;
  Bell written_;
  std::atomic<std::uint64_t> unread_ = 0;

  std::mutex mutex_;
  std::map<std::uint64_t, File> files_;
  /// Where the last two checkpoints stand.
  Position saved_;
  Position olderSaved_;

  std::string appended_;
  std::uint64_t newest_ = 0;
  File writing_;
  std::uint64_t roomInFile_ = 0;

  Position position_;
  std::string buffer_;
  /// Where `position_` is in the buffer.
  std::size_t taken_ = 0;
  bool damaged_ = false;
};

}  // namespace nostos
