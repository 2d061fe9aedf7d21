// gzip and zstd, as streams of frames that may stand end to end.
#pragma once

#include <cstdint>
#include <memory>
#include <span>
#include <string>
#include <string_view>

namespace nostos {

enum class Compression : std::uint8_t { None, Gzip, Zstd };

Compression compressionByName(std::string_view path);
Compression compressionByContent(std::string_view head);

class Compressor {
 public:
  virtual ~Compressor() = default;

  /// What can be written so far, which is good until the next call.
  std::string_view compress(std::string_view bytes, bool endsFrame);
  /// Makes sure that there will be a frame, since an empty file is no compressed file.
  void beginFrame() { inFrame_ = true; }
  bool inFrame() const { return inFrame_; }

 private:
  /// Takes from `bytes`, shortens `room` by what it wrote, and says whether all is done.
  virtual bool step(std::string_view& bytes, bool endsFrame, std::span<char>& room) = 0;

  std::string out_;
  bool inFrame_ = false;
};

class Decompressor {
 public:
  virtual ~Decompressor() = default;

  /// Takes from `bytes`, and returns how much it has put into `room`. Throws DataError, which names `file`.
  virtual std::size_t step(std::string_view& bytes, std::span<char> room, const std::string& file) = 0;
  bool inFrame = false;
};

/// Each is null for none.
std::unique_ptr<Compressor> makeCompressor(Compression compression);
std::unique_ptr<Decompressor> makeDecompressor(Compression compression);

}  // namespace nostos
