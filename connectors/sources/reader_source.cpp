#include "connectors/sources/reader_source.h"

#include "connectors/kit/input_limits.h"
#include "connectors/sources/message_chunk.h"
#include "connectors/sources/stream_cutter.h"

namespace nostos {
namespace {

MessageReading messageReadingOf(const SourceBinding& binding, const RecordSource& source) {
  MessageReading reading{binding.origin, source.open({}, true)->decoder};
  if (binding.carries == SourceBinding::Carries::Documents && source.plan().isText) {
    // As in a file, an object may be spread over lines.
    reading.documents = source.decodeSettings();
    reading.documents->stopsAtMalformed = true;
  }
  const SourceDescription& description = source.plan().input.source;
  for (std::size_t column = description.decodedColumns(); column < description.schema.size(); ++column) {
    const auto found = std::ranges::find(binding.metadata, description.schema[column].name, &Field::name);
    if (found == binding.metadata.end()) break;
    reading.metadata.push_back(found - binding.metadata.begin());
    if (column == description.startColumn) reading.start = reading.metadata.back();
  }
  return reading;
}

class ReaderSource final : public RecordSource, private Intake {
 public:
  ReaderSource(const SourceBinding& binding, const SourcePlan& plan, const SourceSettings& settings)
      : RecordSource(plan, settings),
        reading_(messageReadingOf(binding, *this)),
        hasManyStreams_(binding.carries == SourceBinding::Carries::ManyStreams),
        probe_(decodeSettings()),
        reader_(binding.open({settings.notify, settings.stateFolder})) {}

  void read(Feed& feed) override {
    feed_ = &feed;
    reader_->read(*this);
    if (chunk_) submit({});
    if (!feed.stopped()) feed.end();
  }
  void interrupt() override { interruption_.trigger(); }
  void checkpointed() override { reader_->checkpointed(); }
  void persist(Archive& archive) override {
    RecordSource::persist(archive);
    reader_->persist(archive);
  }
  SourceDetails details() const override {
    SourceDetails details = RecordSource::details();
    details.lost = lost_;
    details.ignored = ignored_;
    return details;
  }

 private:
  bool outlivesOrigins() const override { return hasManyStreams_; }

  std::unique_ptr<ByteStream> openStream(std::string name) override {
    return std::make_unique<StreamCutter>(*this, *feed_, std::make_shared<RecordOrigin>(RecordOrigin{std::move(name)}));
  }

  MessageChunk& chunk() {
    if (!chunk_) chunk_ = std::make_unique<MessageChunk>(*this, reading_);
    return *chunk_;
  }

  void add(std::string_view payload, std::uint64_t number, const Envelope& envelope) override {
    chunk().add(payload, number, envelope);
  }
  void ignore() override { ++ignoredSinceSubmit_; }
  bool full() const override {
    return ignoredSinceSubmit_ >= MessageChunk::kMostMessages || (chunk_ && chunk_->full());
  }

  bool submit(std::function<void()> passed) override {
    chunk().onEmit(std::move(passed));
    if (feed_->submit(std::move(chunk_), Feed::Wait::ForTurn) != Feed::Result::Accepted) return false;
    ignored_ += std::exchange(ignoredSinceSubmit_, 0);
    return true;
  }

  bool wait(Duration timeout, std::span<pollfd> watched) override {
    watched_.assign(watched.begin(), watched.end());
    const Interruption::Outcome outcome = awaitInput(*feed_, interruption_, watched_, timeout);
    std::ranges::copy(watched_, watched.begin());
    return outcome != Interruption::Outcome::Interrupted;
  }

  void countLost(std::uint64_t messages) override { lost_ += messages; }

  Duration unit() const override { return plan().input.source.unit; }

  std::optional<Time> startOf(std::string_view payload, const Envelope& envelope) override {
    if (const auto* time = reading_.start ? std::get_if<Timestamp>(&envelope.metadata[*reading_.start]) : nullptr)
      return time->nanoseconds;
    const std::optional<std::size_t> column = decodeSettings().startColumn;
    if (!column || payload.size() > kMaxRecordBytes) return std::nullopt;
    probed_.clear();
    probed_.append(payload.data(), payload.size());
    probe_.clear();
    reading_.decoder->decodeMessage(padded(probed_), probe_);
    return probe_.rows > 0 ? std::optional(probe_.columns[*column].integer(0)) : std::nullopt;
  }
  Duration maxJump() const override { return plan().input.source.maxJump; }
  /// Where time follows the clock, no partition waits for another.
  Duration idleTimeout() const override {
    return plan().input.source.followsClock() ? kMillisecond : plan().idleTimeout;
  }

  MessageReading reading_;
  bool hasManyStreams_;
  Buffer<char> probed_;
  Decoded probe_;
  Feed* feed_ = nullptr;
  std::unique_ptr<MessageChunk> chunk_;
  std::vector<pollfd> watched_;
  Interruption interruption_;
  std::uint64_t ignoredSinceSubmit_ = 0;
  std::atomic<std::uint64_t> ignored_ = 0;
  std::atomic<std::uint64_t> lost_ = 0;
  std::unique_ptr<Reader> reader_;
};

}  // namespace

std::unique_ptr<Source> makeReaderSource(const SourceBinding& binding, const SourcePlan& plan,
                                         const SourceSettings& settings) {
  return std::make_unique<ReaderSource>(binding, plan, settings);
}

}  // namespace nostos
