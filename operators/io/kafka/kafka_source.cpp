// Reads every partition of a topic and merges them: by start, then partition, then offset. A partition's heartbeat is
// its greatest start, and its next message is fetched only when that holds the others back.
#include <algorithm>
#include <deque>

#include "operators/io/input_limits.h"
#include "operators/io/kafka/kafka_client.h"
#include "operators/io/sources/message_chunk.h"
#include "operators/io/sources/source_transports.h"
#include "operators/io/transports/descriptor.h"

namespace nostos {
namespace {

struct Fetched {
  std::unique_ptr<rd_kafka_message_t, void (*)(rd_kafka_message_t*)> message;
  /// kBeginning if it gives no row.
  Time start;

  std::string_view payload() const { return {static_cast<const char*>(message->payload), message->len}; }
};

struct Partition {
  std::unique_ptr<rd_kafka_queue_t, void (*)(rd_kafka_queue_t*)> queue{nullptr, rd_kafka_queue_destroy};
  std::deque<Fetched> fetched{};
  Time heartbeat = kBeginning;
  bool ended = false;
  /// Only then is it silent, and not just slow to fetch.
  bool caughtUp = false;
  Duration silence = 0;
};

/// Where a partition stands, for continuing from there.
struct Progress {
  std::int64_t nextOffset;
  Time heartbeat = kBeginning;
};

class KafkaSource final : public RecordSource {
 public:
  KafkaSource(const KafkaSettings& kafka, std::int64_t firstOffset, bool stopsAtEnd, const SourcePlan& plan,
              const SourceSettings& settings)
      : RecordSource(plan, settings),
        topic_(kafka.topic),
        decoder_(messageDecoder(*this)),
        probe_(decodeSettings()),
        client_(kafka, {{"enable.partition.eof", "true"},
                        {"auto.offset.reset", "error"},
                        {"enable.auto.commit", "false"},
                        {"fetch.wait.max.ms", "100"},
                        {"queued.max.messages.kbytes", "16384"}}),
        stopsAtEnd_(stopsAtEnd),
        emitted_(client_.partitions(), {firstOffset}) {}

  ~KafkaSource() override {
    for (std::size_t i = 0; i < partitions_.size(); ++i) {
      partitions_[i].fetched.clear();
      rd_kafka_consume_stop(client_.topic(), static_cast<int>(i));
    }
  }

  void read(Feed& feed) override {
    std::vector<Progress> progress = emitted_;
    for (const Progress& from : progress) startPartition(from);
    while (!interruption_.triggered()) {
      bell_.silence();
      auto chunk = std::make_unique<MessageChunk>(*this, *decoder_, topic_);
      while (!chunk->full() && takeNext(*chunk, progress)) {
      }
      if (!chunk->empty()) {
        chunk->onEmit([this, progress] { emitted_ = progress; });
        if (feed.submit(std::move(chunk), Feed::Wait::ForTurn) != Feed::Result::Accepted) return;
      } else if (std::ranges::all_of(partitions_,
                                     [](const Partition& one) { return one.ended && one.fetched.empty(); })) {
        return feed.end();
      } else {
        wait(feed);
      }
    }
  }

  void interrupt() override { interruption_.trigger(); }

  void persist(Archive& archive) override {
    RecordSource::persist(archive);
    archive(emitted_);
    if (archive.loading()) emitted_.resize(client_.partitions(), {RD_KAFKA_OFFSET_BEGINNING});
  }

 private:
  void startPartition(const Progress& from) {
    const auto number = static_cast<int>(partitions_.size());
    Partition& partition = partitions_.emplace_back();
    partition.heartbeat = from.heartbeat;
    partition.queue.reset(rd_kafka_queue_new(client_.client()));
    rd_kafka_queue_cb_event_enable(
        partition.queue.get(), [](rd_kafka_t*, void* bell) { static_cast<Bell*>(bell)->ring(); }, &bell_);
    if (rd_kafka_consume_start_queue(client_.topic(), number, from.nextOffset, partition.queue.get()) != 0) {
      throw IoError("cannot read " + client_.describe(rd_kafka_last_error()));
    }
  }

  bool isJump(const Partition& partition, std::size_t index) const {
    const Duration maxJump = plan().input.source.maxJump;
    return maxJump > 0 && partition.heartbeat != kBeginning &&
           partition.fetched[index].start > shifted(partition.heartbeat, maxJump);
  }

  /// Whether the place of its next message is known. After a jump that takes the message after it.
  bool isReady(const Partition& partition) const {
    return !partition.fetched.empty() &&
           (!isJump(partition, 0) || partition.fetched.size() > 1 || partition.ended || isIdle(partition));
  }
  bool isIdle(const Partition& partition) const {
    return plan().idleTimeout > 0 && partition.silence >= plan().idleTimeout;
  }

  /// A row that is behind, or that has a bad clock, goes straight after its predecessor, for the order policy to judge.
  Time placeOfNext(const Partition& partition) const {
    if (!isReady(partition) || (isJump(partition, 0) && partition.fetched.size() > 1 && !isJump(partition, 1)))
      return partition.heartbeat;
    return std::max(partition.heartbeat, partition.fetched[0].start);
  }

  bool takeNext(MessageChunk& chunk, std::vector<Progress>& progress) {
    Partition* first = nullptr;
    for (Partition& partition : partitions_) {
      while (!isReady(partition) && !partition.ended && fetch(partition)) {
      }
      if (partition.fetched.empty() && (partition.ended || isIdle(partition))) continue;
      if (first == nullptr || placeOfNext(partition) < placeOfNext(*first)) first = &partition;
    }
    if (first == nullptr || !isReady(*first)) return false;
    const rd_kafka_message_t& message = *first->fetched[0].message;
    first->heartbeat = placeOfNext(*first);
    progress[message.partition] = {message.offset + 1, first->heartbeat};
    chunk.add(first->fetched[0].payload(), message.offset);
    first->fetched.pop_front();
    return true;
  }

  bool fetch(Partition& partition) {
    Fetched next{{rd_kafka_consume_queue(partition.queue.get(), 0), rd_kafka_message_destroy}, kBeginning};
    if (!next.message) return false;
    const rd_kafka_resp_err_t error = next.message->err;
    partition.caughtUp = error == RD_KAFKA_RESP_ERR__PARTITION_EOF;
    if (partition.caughtUp) {
      partition.ended = stopsAtEnd_;
    } else if (error != RD_KAFKA_RESP_ERR_NO_ERROR) {
      throw IoError("cannot read " + client_.describe(error));
    } else {
      next.start = startOf(next.payload());
      partition.fetched.push_back(std::move(next));
      partition.silence = 0;
    }
    return true;
  }

  Time startOf(std::string_view payload) {
    const std::optional<std::size_t> column = decodeSettings().startColumn;
    if (!column || partitions_.size() == 1 || payload.size() > kMaxRecordBytes) return kBeginning;
    bytes_.clear();
    bytes_.append(payload.data(), payload.size());
    probe_.clear();
    decoder_->decodeMessage(padded(bytes_), probe_);
    return probe_.rows > 0 ? probe_.columns[*column].integer(0) : kBeginning;
  }

  void wait(Feed& feed) {
    Duration timeout = std::min(kSecond, patience().value_or(kSecond));
    for (const Partition& partition : partitions_) {
      if (plan().idleTimeout > 0 && !isIdle(partition))
        timeout = std::min(timeout, plan().idleTimeout - partition.silence);
    }
    rd_kafka_poll(client_.client(), 0);
    const Time began = steadyNow();
    interruption_.waitFor(bell_.descriptor(), POLLIN, timeout);
    const Duration waited = steadyNow() - began;
    for (Partition& partition : partitions_) {
      if (partition.caughtUp && !isReady(partition)) partition.silence += waited;
    }
    noteSilence(feed, waited);
  }

  std::string topic_;
  std::shared_ptr<const Decoder> decoder_;
  Buffer<char> bytes_;
  Decoded probe_;
  Bell bell_;
  Interruption interruption_;
  KafkaClient client_;
  bool stopsAtEnd_;
  std::deque<Partition> partitions_;
  std::vector<Progress> emitted_;
};

}  // namespace

SourceTransport bindKafkaSource(Options& options) {
  const KafkaSettings kafka = KafkaSettings::from(options, baseTimeUnit(options));
  const std::int64_t first =
      options.choice("startAt", {"earliest", "latest"}) == 0 ? RD_KAFKA_OFFSET_BEGINNING : RD_KAFKA_OFFSET_END;
  const bool stopsAtEnd = options.flag("stopAtEnd", false);
  return {.carriesMessages = true, .open = [=](const SourcePlan& plan, const SourceSettings& settings) {
            return std::make_unique<KafkaSource>(kafka, first, stopsAtEnd, plan, settings);
          }};
}

}  // namespace nostos
