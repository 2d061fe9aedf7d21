#include "connectors/sources/stream_cutter.h"

#include <fmt/format.h>

#include "connectors/kit/input_limits.h"
#include "connectors/sources/record_chunk.h"
#include "connectors/sources/replay.h"

namespace nostos {
namespace {

constexpr std::size_t kReadBytes = std::size_t{256} << 10;
/// A record that is still incomplete at this length is too long, whatever its length prefix or line break.
constexpr std::size_t kMostHeld = kMaxRecordBytes + 16;

class BytesChunk final : public RecordChunk {
 public:
  BytesChunk(RecordSource& source, std::shared_ptr<const Decoder> decoder, Buffer<char> bytes,
             std::shared_ptr<RecordOrigin> origin, std::uint64_t endOffset)
      : RecordChunk(source),
        source_(source),
        decoder_(std::move(decoder)),
        bytes_(std::move(bytes)),
        small_(bytes_.size() <= kSmallChunkBytes),
        origin_(std::move(origin)),
        endOffset_(endOffset) {}

  void decode() override {
    // Rows that are collected leave later, and there is no telling how near the end of a file is.
    if (!origin_->collect) decoded_.settings = &source_.leastSettings(!source_.plan().isLive);
    decoder_->decode(padded(bytes_), bytes_.size(), true, decoded_);
    bytes_ = {};
  }
  Batch expectedRows() override { return origin_->collect ? Batch() : RecordChunk::expectedRows(); }
  void emit(Output& output) override {
    origin_->offset = endOffset_;
    deliver(*origin_, output);
  }
  bool small() const override { return small_; }

 private:
  RecordSource& source_;
  std::shared_ptr<const Decoder> decoder_;
  Buffer<char> bytes_;
  bool small_;
  std::shared_ptr<RecordOrigin> origin_;
  std::uint64_t endOffset_;
};

Buffer<char> copyOf(std::string_view bytes) {
  Buffer<char> copy;
  copy.reserve(bytes.size() + kPadding);
  copy.append(bytes.data(), bytes.size());
  return copy;
}

}  // namespace

StreamCutter::StreamCutter(RecordSource& source, Feed& feed, std::shared_ptr<RecordOrigin> origin, Pacer* pacer)
    : source_(source), feed_(feed), origin_(std::move(origin)), pacer_(pacer), resumeAt_(origin_->offset) {
  if (!source.plan().encoding.empty()) transcoder_.emplace(source.plan().encoding);
}

std::span<char> StreamCutter::space() {
  bytes_.reserve(bytes_.size() + kReadBytes + kPadding);
  return {bytes_.end(), kReadBytes};
}

bool StreamCutter::add(std::string_view bytes) {
  for (; !bytes.empty() && !done_; bytes.remove_prefix(std::min(bytes.size(), kReadBytes))) {
    bytes_.reserve(bytes_.size() + std::min(bytes.size(), kReadBytes) + kPadding);
    commit(bytes.copy(bytes_.end(), kReadBytes));
  }
  return !done_;
}

bool StreamCutter::commit(std::size_t count) {
  if (!origin_->collect) source_.countBytes(count);
  bool valid = true;
  if (transcoder_) {
    valid = transcoder_->convert({bytes_.end(), count}, bytes_);
  } else {
    bytes_.resize(bytes_.size() + count);
  }
  done_ = done_ || !cut(false) ||
          (!valid && !giveUp(fmt::format("these bytes are not {} text; check encoding", source_.plan().encoding)));
  return !done_;
}

void StreamCutter::finish() {
  if (transcoder_ && !done_) transcoder_->finish(bytes_);
  if (transcoder_ && transcoder_->inCharacter()) breakOff("the input ends within a character; check encoding");
  if (!std::exchange(done_, true)) cut(true);
}

void StreamCutter::breakOff(const std::string& problem) {
  if (!std::exchange(done_, true) && (!bytes_.empty() || (transcoder_ && transcoder_->inCharacter()))) giveUp(problem);
}

bool StreamCutter::cut(bool last) {
  padded(bytes_);
  if (!decoder_ && !openDecoder(last)) return false;
  if (!decoder_) return true;
  if (offset_ < resumeAt_) drop(std::min<std::uint64_t>(bytes_.size(), resumeAt_ - offset_));
  if (inOverlongLine_) skipOverlongLine(last);
  if (!submit(last ? bytes_.size() : decoder_->wholeRecords(held()))) return false;
  if (decoder_->isBeyondRepair(held())) {
    submit(bytes_.size());
    return false;
  }
  if (bytes_.size() <= kMostHeld) return true;
  inOverlongLine_ = true;
  return submit(withoutHalfLineBreak(held(), false).size());
}

/// False if the origin cannot be read. It may also leave the decoder unset, until more has come.
bool StreamCutter::openDecoder(bool last) {
  std::optional<Opening> opening = source_.open(held(), last);
  if (!opening) return bytes_.size() <= kMostHeld || giveUp(overlongProblem());
  if (!opening->decoder) return giveUp(opening->problem, opening->lines);
  decoder_ = std::move(opening->decoder);
  drop(opening->bytes);
  if (resumeAt_ > 0 || opening->bytes == 0) return true;
  return RecordSource::submitStep(feed_, [origin = origin_, offset = offset_, lines = opening->lines](Output&) {
    origin->offset = offset;
    origin->lines = lines;
  });
}

void StreamCutter::skipOverlongLine(bool last) {
  const std::string_view bytes = withoutHalfLineBreak(held(), last);
  const std::size_t end = findLineBreak(bytes, 0);
  inOverlongLine_ = end == bytes.size();
  drop(end + lineBreakAt(bytes, end));
}

bool StreamCutter::submit(std::size_t length) {
  if (pacer_ == nullptr && length > kReadBytes / 4) {
    Buffer<char> whole = std::exchange(bytes_, copyOf(held().substr(length)));
    whole.resize(length);
    return submitChunk(std::move(whole), offset_ += length);
  }
  for (std::size_t at = 0; at < length;) {
    std::string_view records = held().substr(at, length - at);
    if (pacer_ != nullptr) records = records.substr(0, pacer_->waitForRecords(*decoder_, records, feed_));
    at += records.size();
    if (records.empty() || !submitChunk(copyOf(records), offset_ + at)) return false;
  }
  drop(length);
  return true;
}

bool StreamCutter::submitChunk(Buffer<char> bytes, std::uint64_t endOffset) {
  return feed_.submit(std::make_unique<BytesChunk>(source_, decoder_, std::move(bytes), origin_, endOffset),
                      Feed::Wait::ForTurn) == Feed::Result::Accepted;
}

bool StreamCutter::giveUp(const std::string& problem, std::uint64_t linesBefore) {
  RecordSource::submitStep(feed_, [&source = source_, origin = origin_, problem, linesBefore](Output& output) {
    origin->lines += linesBefore;
    source.abandon(problem, *origin, output);
  });
  return false;
}

void StreamCutter::drop(std::size_t count) {
  if (count == 0) return;
  std::memmove(bytes_.data(), bytes_.data() + count, bytes_.size() - count);
  bytes_.resize(bytes_.size() - count);
  offset_ += count;
}

}  // namespace nostos
