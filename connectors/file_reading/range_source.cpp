// A worker that is given a range of a file guesses where its first record begins. The guess is checked against the
// end of the range before, in sequence, and a range that began within a record is decoded again.
#include <algorithm>

#include "connectors/file_reading/file_position.h"
#include "connectors/file_reading/file_sources.h"
#include "connectors/kit/input_limits.h"
#include "connectors/sources/record_chunk.h"

namespace nostos {
namespace {

/// Enough to finish most records that cross the end of a range.
constexpr std::uint64_t kOverlap = 4096;
/// A range is read in steps that fit a core's cache.
constexpr std::uint64_t kStep = std::uint64_t{256} << 10;

class RangeSource final : public RecordSource {
 public:
  RangeSource(std::shared_ptr<InputFile> file, const SourcePlan& plan, const SourceSettings& settings,
              std::size_t rangeBytes)
      : RecordSource(plan, settings),
        file_(std::move(file)),
        mostRangeBytes_(rangeBytes),
        rangeBytes_(std::min<std::size_t>(rangeBytes, kStep)),
        position_(*file_) {
    setBytesTotal(file_->size());
  }

  void read(Feed& feed) override;
  void persist(Archive& archive) override {
    RecordSource::persist(archive);
    position_.mark = {position_.origin.offset};
    position_.persistIn(archive, *file_, false, false);
    if (archive.loading()) resumeAt_ = position_.origin.offset;
  }
  std::uint64_t unreadBytes() const override { return position_.bytesAfter(*file_); }

 private:
  class Range;

  Opening findOpening() const {
    Buffer<char> head;
    for (std::uint64_t length = kOverlap;; length *= 4) {
      const bool last = length >= file_->size();
      if (auto opening = open(file_->readRange(0, std::min(length, file_->size()), head), last)) return *opening;
      if (length > kMaxRecordBytes) return {.problem = overlongProblem()};
    }
  }

  /// Each thread reads into the same memory every time, which so stays in its cache.
  std::string_view window(std::uint64_t begin, std::uint64_t end) const {
    thread_local Buffer<char> bytes;
    return file_->readRange(begin, std::min(end, file_->size()), bytes);
  }

  std::string_view step(std::uint64_t at, std::uint64_t stop) const {
    return window(at, std::min(stop, at + kStep) + kOverlap);
  }

  /// Decodes the records that begin from `at` to before `stop`, and returns where the next one begins. `bytes` are
  /// the first from `at` on.
  std::uint64_t decodeRange(std::uint64_t at, std::uint64_t stop, std::string_view bytes, Decoded& out) const {
    while (true) {
      std::size_t taken = decoder_->decode(bytes, stop - at, at + bytes.size() == file_->size(), out);
      if (taken == 0 && bytes.size() > kMaxRecordBytes + kOverlap) {
        decoder_->decode(bytes, 1, true, out);
        if (!out.stopped()) taken = pastLine(at + bytes.size() - 1) - at;
      }
      at += taken;
      if (at >= stop || out.stopped()) return at;
      bytes = taken > 0 ? step(at, stop) : window(at, at + std::min(4 * bytes.size(), kMaxRecordBytes + 2 * kOverlap));
    }
  }

  std::uint64_t pastLine(std::uint64_t at) const {
    while (true) {
      const std::string_view bytes = window(at, at + kMaxRecordBytes);
      const std::size_t end = findLineBreak(bytes, 0);
      if (end + 1 < bytes.size() || at + bytes.size() == file_->size()) return at + end + lineBreakAt(bytes, end);
      at += end;
    }
  }

  /// More rows than a batch holds would have to be copied apart, by the one thread that emits.
  void fitRangesTo(std::size_t batchRows, std::uint64_t bytes, std::size_t rows) {
    constexpr std::size_t kFewestBytes = std::size_t{32} << 10;
    const double fitting =
        0.95 * static_cast<double>(batchRows) * static_cast<double>(bytes) / static_cast<double>(rows + 1);
    rangeBytes_ = static_cast<std::size_t>(std::min<double>(std::max<double>(fitting, kFewestBytes), mostRangeBytes_));
  }

  std::shared_ptr<InputFile> file_;
  std::size_t mostRangeBytes_;
  std::atomic<std::size_t> rangeBytes_;
  FilePosition position_;
  std::uint64_t resumeAt_ = 0;
  std::shared_ptr<const Decoder> decoder_;
};

class RangeSource::Range final : public RecordChunk {
 public:
  Range(RangeSource& source, std::uint64_t begin, std::uint64_t stop, bool beginsAtRecord)
      : RecordChunk(source), source_(source), begin_(begin), stop_(stop), guesses_(!beginsAtRecord) {}

  void decode() override {
    constexpr std::uint64_t kLastBytes = std::uint64_t{4} << 20;
    decoded_.settings = &source_.leastSettings(source_.file_->size() - stop_ < kLastBytes);
    const std::uint64_t from = guesses_ ? begin_ - 1 : begin_;
    const std::string_view bytes = source_.step(from, stop_);
    const std::size_t skipped = guesses_ ? source_.decoder_->guessBoundary(bytes) : 0;
    if (skipped >= std::min<std::uint64_t>(stop_ - from, bytes.size())) return;
    first_ = from + skipped;
    next_ = source_.decodeRange(*first_, stop_, bytes.substr(skipped), decoded_);
  }

  void emit(Output& output) override {
    RecordOrigin& origin = source_.position_.origin;
    source_.countBytes(stop_ - begin_);
    if (origin.offset >= stop_) return;
    if (first_ != origin.offset) {
      forgetRows();
      next_ = source_.decodeRange(origin.offset, stop_, source_.step(origin.offset, stop_), decoded_);
    }
    origin.offset = next_;
    source_.fitRangesTo(output.batchRows(), stop_ - begin_, decoded_.rows);
    deliver(origin, output);
  }

 private:
  RangeSource& source_;
  std::uint64_t begin_;
  std::uint64_t stop_;
  bool guesses_;
  std::optional<std::uint64_t> first_;
  std::uint64_t next_ = 0;
};

void RangeSource::read(Feed& feed) {
  const Opening opening = findOpening();
  // In sequence with the chunks, since a checkpoint may be looking at the position.
  const bool resumes = resumeAt_ > 0;
  submitStep(feed, [this, resumes, opening](Output& output) {
    RecordOrigin& origin = position_.origin;
    if (!resumes) origin = {origin.name, opening.bytes, opening.lines};
    if (!opening.decoder) abandon(opening.problem, origin, output);
  });
  if (!opening.decoder) {
    return feed.end();
  }
  decoder_ = opening.decoder;
  const std::uint64_t first = resumes ? resumeAt_ : opening.bytes;

  countBytes(first);
  for (std::uint64_t begin = first, stop = 0; begin < file_->size(); begin = stop) {
    stop = std::min(begin + rangeBytes_, file_->size());
    auto range = std::make_unique<Range>(*this, begin, stop, begin == first);
    if (feed.submit(std::move(range), Feed::Wait::ForTurn) != Feed::Result::Accepted) return;
  }
  feed.end();
}

}  // namespace

std::unique_ptr<Source> makeRangeSource(std::shared_ptr<InputFile> file, const SourcePlan& plan,
                                        const SourceSettings& settings, std::size_t rangeBytes) {
  return std::make_unique<RangeSource>(std::move(file), plan, settings, rangeBytes);
}

}  // namespace nostos
