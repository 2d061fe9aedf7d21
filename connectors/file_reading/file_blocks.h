// Decodes one file a block at a time on the caller's thread, for sources that put its rows in another order.
#pragma once

#include <deque>

#include "connectors/file_reading/input_file.h"
#include "connectors/sources/inline_feed.h"
#include "connectors/sources/stream_cutter.h"

namespace nostos {

class FileBlocks {
 public:
  /// Where a block begins, and the start that its times go on from.
  struct Place {
    std::uint64_t offset = 0;
    std::uint64_t lines = 0;
    Time latest = kBeginning;
  };
  struct Block {
    Place place;
    /// Its malformed records have their lines in the file.
    Decoded decoded;
  };

  FileBlocks(RecordSource& source, std::shared_ptr<InputFile> file, Place from);

  /// Reads about this much, and adds what it completes to `blocks`. False at the end of what the file has.
  bool read(std::size_t bytes);
  /// The file will not grow, so its last record needs no line break.
  void finish() { cutter_.finish(); }
  InputFile& file() { return *file_; }
  /// After all blocks so far.
  const Place& end() const { return end_; }

  std::deque<Block> blocks;

 private:
  std::shared_ptr<InputFile> file_;
  Place end_;
  InlineFeed feed_;
  std::shared_ptr<RecordOrigin> origin_;
  StreamCutter cutter_;
};

}  // namespace nostos
