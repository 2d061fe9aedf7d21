#include "connectors/kit/compression.h"

#include <fmt/format.h>
#include <zlib.h>
#include <zstd.h>

#include <algorithm>

#include "nostos/error.h"
#include "nostos/text.h"

namespace nostos {
namespace {

/// The largest window, and gzip's header and trailer.
constexpr int kGzipBits = 15 + 16;

/// Runs one call of zlib over the bytes and the room, and shortens both by what it used.
template <class Call>
int withBuffers(z_stream& stream, std::string_view& bytes, std::span<char>& room, Call call) {
  stream.next_in = reinterpret_cast<Bytef*>(const_cast<char*>(bytes.data()));
  const auto offered = static_cast<uInt>(std::min<std::size_t>(bytes.size(), 1U << 30U));
  stream.avail_in = offered;
  stream.next_out = reinterpret_cast<Bytef*>(room.data());
  stream.avail_out = static_cast<uInt>(room.size());
  const int result = call();
  bytes.remove_prefix(offered - stream.avail_in);
  room = room.last(stream.avail_out);
  return result;
}

class GzipCompressor final : public Compressor {
 public:
  GzipCompressor() {
    if (deflateInit2(&stream_, Z_DEFAULT_COMPRESSION, Z_DEFLATED, kGzipBits, 8, Z_DEFAULT_STRATEGY) != Z_OK)
      throw std::bad_alloc();
  }
  ~GzipCompressor() override { deflateEnd(&stream_); }

 private:
  bool step(std::string_view& bytes, bool endsFrame, std::span<char>& room) override {
    const int result =
        withBuffers(stream_, bytes, room, [&] { return deflate(&stream_, endsFrame ? Z_FINISH : Z_NO_FLUSH); });
    if (result == Z_STREAM_END) deflateReset(&stream_);
    return endsFrame ? result == Z_STREAM_END : bytes.empty();
  }

  z_stream stream_{};
};

class GzipDecompressor final : public Decompressor {
 public:
  GzipDecompressor() {
    if (inflateInit2(&stream_, kGzipBits) != Z_OK) throw std::bad_alloc();
  }
  ~GzipDecompressor() override { inflateEnd(&stream_); }

  std::size_t step(std::string_view& bytes, std::span<char> room, const std::string& file) override {
    // Tapes and some tools pad the end with zeros.
    if (!inFrame) bytes.remove_prefix(std::min(bytes.find_first_not_of('\0'), bytes.size()));
    if (!inFrame && bytes.empty()) return 0;
    const std::size_t size = room.size();
    const int result = withBuffers(stream_, bytes, room, [&] { return inflate(&stream_, Z_NO_FLUSH); });
    if (result != Z_OK && result != Z_STREAM_END && result != Z_BUF_ERROR)
      throw DataError(
          fmt::format("{}: the gzip data is damaged: {}", file, stream_.msg != nullptr ? stream_.msg : "no cause"));
    inFrame = result != Z_STREAM_END;
    if (!inFrame) inflateReset(&stream_);
    return size - room.size();
  }

 private:
  z_stream stream_{};
};

class ZstdCompressor final : public Compressor {
 public:
  ZstdCompressor() {
    if (!context_) throw std::bad_alloc();
    ZSTD_CCtx_setParameter(context_.get(), ZSTD_c_checksumFlag, 1);
  }

 private:
  bool step(std::string_view& bytes, bool endsFrame, std::span<char>& room) override {
    ZSTD_inBuffer in{bytes.data(), bytes.size(), 0};
    ZSTD_outBuffer out{room.data(), room.size(), 0};
    const std::size_t left = ZSTD_compressStream2(context_.get(), &out, &in, endsFrame ? ZSTD_e_end : ZSTD_e_continue);
    if (ZSTD_isError(left) != 0) throw IoError(fmt::format("cannot compress: {}", ZSTD_getErrorName(left)));
    bytes.remove_prefix(in.pos);
    room = room.subspan(out.pos);
    return endsFrame ? left == 0 : bytes.empty();
  }

  std::unique_ptr<ZSTD_CCtx, std::size_t (*)(ZSTD_CCtx*)> context_{ZSTD_createCCtx(), ZSTD_freeCCtx};
};

/// The library refuses a frame whose window is above 128 MiB.
class ZstdDecompressor final : public Decompressor {
 public:
  std::size_t step(std::string_view& bytes, std::span<char> room, const std::string& file) override {
    if (!context_) throw std::bad_alloc();
    if (!inFrame && bytes.empty()) return 0;
    ZSTD_inBuffer in{bytes.data(), bytes.size(), 0};
    ZSTD_outBuffer out{room.data(), room.size(), 0};
    const std::size_t left = ZSTD_decompressStream(context_.get(), &out, &in);
    if (ZSTD_isError(left) != 0)
      throw DataError(fmt::format("{}: cannot read the zstd data: {}", file, ZSTD_getErrorName(left)));
    bytes.remove_prefix(in.pos);
    inFrame = left != 0;
    return out.pos;
  }

 private:
  std::unique_ptr<ZSTD_DCtx, std::size_t (*)(ZSTD_DCtx*)> context_{ZSTD_createDCtx(), ZSTD_freeDCtx};
};

}  // namespace

Compression compressionByName(std::string_view path) {
  const std::string name = lowerCase(path);
  if (name.ends_with(".gz")) return Compression::Gzip;
  return name.ends_with(".zst") ? Compression::Zstd : Compression::None;
}

Compression compressionByContent(std::string_view head) {
  if (head.starts_with("\x1f\x8b\x08")) return Compression::Gzip;
  // The second is a frame of other data, which pzstd puts first.
  return head.starts_with("\x28\xb5\x2f\xfd") || head.starts_with("\x50\x2a\x4d\x18") ? Compression::Zstd
                                                                                      : Compression::None;
}

std::string_view Compressor::compress(std::string_view bytes, bool endsFrame) {
  constexpr std::size_t kStep = std::size_t{64} << 10;
  out_.clear();
  if (bytes.empty() && !endsFrame) return out_;
  for (bool done = false; !done;) {
    out_.resize(out_.size() + kStep);
    std::span<char> room = std::span(out_).last(kStep);
    done = step(bytes, endsFrame, room);
    out_.resize(out_.size() - room.size());
  }
  inFrame_ = !endsFrame;
  return out_;
}

std::unique_ptr<Compressor> makeCompressor(Compression compression) {
  if (compression == Compression::Gzip) return std::make_unique<GzipCompressor>();
  return compression == Compression::Zstd ? std::make_unique<ZstdCompressor>() : nullptr;
}

std::unique_ptr<Decompressor> makeDecompressor(Compression compression) {
  if (compression == Compression::Gzip) return std::make_unique<GzipDecompressor>();
  return compression == Compression::Zstd ? std::make_unique<ZstdDecompressor>() : nullptr;
}

}  // namespace nostos
