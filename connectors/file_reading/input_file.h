// An open file or pipe, or standard input. What is compressed is read as its content.
#pragma once

#include <sys/stat.h>

#include <span>

#include "connectors/kit/compression.h"
#include "connectors/kit/descriptor.h"
#include "nostos/format.h"

namespace nostos {

class InputFile {
 public:
  /// "-" is standard input. Throws IoError.
  explicit InputFile(const std::string& path, bool mayGrow = false);

  const std::string& name() const { return name_; }
  int descriptor() const { return descriptor_.number(); }
  bool isRegular() const { return S_ISREG(status_.st_mode); }
  std::uint64_t inode() const { return status_.st_ino; }
  /// A pipe shows this only once it has been read from.
  bool isCompressed() const { return decompressor_ != nullptr; }
  /// The bytes that `read` has taken from the file itself.
  std::uint64_t bytesTaken() const { return taken_; }
  /// When it was opened, and zero for a pipe.
  std::uint64_t size() const { return isRegular() && status_.st_size > base_ ? status_.st_size - base_ : 0; }

  /// Reads on from the last call. Zero at the end, and nothing if no bytes have come of it yet.
  std::optional<std::size_t> read(std::span<char> into);
  /// A regular file's bytes from `begin` to `end`, padded. Any thread may call it.
  std::string_view readRange(std::uint64_t begin, std::uint64_t end, Buffer<char>& into) const;
  /// Looks at up to `most` bytes, which `read` will still give. A pipe that stays open gives those that come at once.
  Sample sample(std::size_t most, const std::string& encoding);
  /// Saves a checksum of the bytes at the beginning and before `offset`. On loading it throws IoError if they are no
  /// longer the same. A file that has only grown passes.
  void persistIdentity(Archive& archive, std::uint64_t offset) const;
  [[noreturn]] void failAsReplaced() const;
  /// Whether `read` has bytes left that a wait on the descriptor would not show.
  bool hasReadAhead() const { return readAheadUsed_ < readAhead_.size() || mayUnpack_; }
  /// Closes a regular file's descriptor until the next `read`, which looks for the same file under `name`.
  void release(const std::string& name);

 private:
  std::optional<std::size_t> readRaw(std::span<char> into);
  std::optional<std::size_t> readFresh(std::span<char> into);
  bool reopen();
  bool readAhead(std::size_t most);

  std::string name_;
  Descriptor descriptor_;
  struct stat status_{};
  /// Standard input may be a file of which another program has read a part.
  off_t base_ = 0;

  bool mayGrow_;
  std::uint64_t taken_ = 0;
  std::unique_ptr<Decompressor> decompressor_;
  /// Compressed bytes, those of them that are left, and whether more may come of them.
  std::string packed_;
  std::string_view packedLeft_;
  bool mayUnpack_ = false;
  Buffer<char> readAhead_;
  std::size_t readAheadUsed_ = 0;
};

/// Zero for what is no regular file.
std::uint64_t sizeOfFile(const std::string& path);

}  // namespace nostos
