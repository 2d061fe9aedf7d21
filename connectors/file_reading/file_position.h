// How far a file has been read, and how a run that resumes knows that it is still the same file.
#pragma once

#include "connectors/file_reading/input_file.h"
#include "connectors/sources/record_source.h"

namespace nostos {

/// The last bytes that were read. A log that was emptied in place keeps its inode and may have grown past its old size
/// again, but it no longer has these bytes at this place.
struct FileMark {
  std::uint64_t end = 0;
  std::string bytes{};

  void extend(std::string_view read);
  bool isIn(const InputFile& file) const;
  void persist(Archive& archive) { archive(end, bytes); }
};

/// Every way to read a file saves this, so that a run can resume with or without `follow` and --speed.
struct FilePosition {
  explicit FilePosition(const InputFile& file) : origin{file.name()}, inode(file.isRegular() ? file.inode() : 0) {}

  RecordOrigin origin;
  std::uint64_t inode;
  /// At or after the origin's offset.
  FileMark mark;

  /// False on loading if a followed log is another one by now, which is then read from its beginning. Throws IoError
  /// if any other file is.
  bool persistIn(Archive& archive, const InputFile& file, bool follows, bool isTranscoded);
  std::uint64_t bytesAfter(const InputFile& file) const { return file.size() - std::min(file.size(), mark.end); }
};

}  // namespace nostos
