// One of the files that a source merges: which file it is, and how far its records have been taken.
#pragma once

#include "connectors/file_reading/file_blocks.h"
#include "connectors/sources/row_sender.h"

namespace nostos {

/// What a checkpoint keeps of it.
struct FileProgress {
  std::string name;
  /// A file keeps its inode when it is renamed, and its first bytes when it is copied.
  std::uint64_t inode = 0;
  std::uint32_t headSize = 0;
  std::uint32_t headSum = 0;
  /// The records after `place` that were taken, and the greatest start so far.
  FileBlocks::Place place{};
  std::uint64_t taken = 0;
  Time heartbeat = kBeginning;
  /// The file's size when its end was reached, or zero.
  std::uint64_t finishedAt = 0;

  /// Whether that file begins as this one did. If so, more of its beginning is noted.
  bool recognize(const InputFile& file);
  void persist(Archive& archive) { archive(name, inode, headSize, headSum, place, taken, heartbeat, finishedAt); }
};

class MergedFile {
 public:
  MergedFile(RecordSource& source, FileProgress from)
      : progress(std::move(from)), source_(source), mayGrow_(source.plan().follows) {}

  /// Where its next record belongs in the merge, or nothing if it has none for now. It reads in steps of `bytes`.
  std::optional<Time> nextPlace(std::size_t bytes);
  /// Takes the next record, and those after it up to `limit`, as far as there is room.
  void take(Time limit, RowSender& sender);

  /// Closes the descriptor until more is read.
  void release();
  /// Also frees what was read ahead.
  void close();
  /// It has lost its name, so what it has now is all. If it was emptied, that is only what has been decoded.
  void noteGone(bool wasEmptied) {
    mayGrow_ = false;
    wasEmptied_ = wasEmptied;
    isGone_ = true;
  }
  bool isOpen() const { return blocks_ != nullptr; }
  std::uint64_t bytesTaken() const { return blocks_ ? blocks_->file().bytesTaken() : 0; }

  FileProgress progress;

 private:
  bool open();
  /// Makes sure of a block with a record left.
  bool load(std::size_t bytes);
  bool readMore(std::size_t bytes);
  bool atMalformed() const;
  bool isJump(Time start) const;
  std::optional<Time> startAfterNext(std::size_t bytes);

  RecordSource& source_;
  bool mayGrow_;
  bool isGone_ = false;
  bool wasEmptied_ = false;

  std::unique_ptr<FileBlocks> blocks_;
  /// Within the first block.
  std::size_t row_ = 0;
  std::size_t malformed_ = 0;
  /// After opening, the records that were taken before.
  std::uint64_t toSkip_ = 0;
  Time nextPlace_ = kBeginning;
  std::uint64_t counted_ = 0;
};

}  // namespace nostos
