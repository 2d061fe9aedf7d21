// Cuts the bytes of one pipe, connection or growing file into chunks of whole records, as soon as they have come.
#pragma once

#include "connectors/sources/record_source.h"
#include "connectors/sources/transcoder.h"

namespace nostos {

class Pacer;

class StreamCutter final : public ByteStream {
 public:
  /// The records before the origin's offset are passed over. Without a pacer it submits as fast as bytes come.
  StreamCutter(RecordSource& source, Feed& feed, std::shared_ptr<RecordOrigin> origin, Pacer* pacer = nullptr);

  std::span<char> space() override;
  bool commit(std::size_t count) override;
  bool add(std::string_view bytes);
  void finish() override;
  void breakOff(const std::string& problem) override;

 private:
  bool cut(bool last);
  bool openDecoder(bool last);
  void skipOverlongLine(bool last);
  bool submit(std::size_t length);
  bool submitChunk(Buffer<char> bytes, std::uint64_t endOffset);
  bool giveUp(const std::string& problem, std::uint64_t linesBefore = 0);
  void drop(std::size_t count);
  std::string_view held() const { return {bytes_.data(), bytes_.size()}; }

  RecordSource& source_;
  Feed& feed_;
  std::shared_ptr<RecordOrigin> origin_;
  Pacer* pacer_;
  std::uint64_t resumeAt_;
  std::optional<Transcoder> transcoder_;
  std::shared_ptr<const Decoder> decoder_;

  Buffer<char> bytes_;
  /// Where `bytes_` begins in the origin.
  std::uint64_t offset_ = 0;
  bool inOverlongLine_ = false;
  bool done_ = false;
};

}  // namespace nostos
