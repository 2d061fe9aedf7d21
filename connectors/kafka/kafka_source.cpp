// Reads every partition of a topic and merges them: by start, then partition, then offset. A partition's heartbeat is
// its greatest start, and its next message is fetched only when that holds the others back.
#include <absl/strings/escaping.h>
#include <fmt/format.h>

#include <algorithm>
#include <array>
#include <deque>

#include "connectors/kafka/kafka_client.h"
#include "connectors/kafka/kafka_transport.h"
#include "connectors/kit/descriptor.h"
#include "nostos/text.h"

namespace nostos {
namespace {

struct KafkaReading {
  KafkaSettings kafka;
  bool startsAtEnd;
  bool stopsAtEnd;
  bool skipsLostOffsets;
};

struct Fetched {
  std::unique_ptr<rd_kafka_message_t, void (*)(rd_kafka_message_t*)> message;
  /// kBeginning if it gives no row.
  Time start;

  std::string_view payload() const { return {static_cast<const char*>(message->payload), message->len}; }
};

struct Partition {
  int number = 0;
  std::unique_ptr<rd_kafka_queue_t, void (*)(rd_kafka_queue_t*)> queue{nullptr, rd_kafka_queue_destroy};
  std::deque<Fetched> fetched{};
  /// The offset that is fetched next, and the first that is not wanted.
  std::int64_t next = 0;
  std::int64_t end = INT64_MAX;
  /// After an error, when to begin fetching again.
  Time restartAt = kInfinity;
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

/// The library limits each partition's queue on its own, so they get shares of one budget.
std::map<std::string, std::string> consumerDefaults(int partitions) {
  constexpr int kWhileUnknown = 16;
  if (partitions == 0) partitions = kWhileUnknown;
  const auto share = [&](int all, int least, int most) {
    return std::to_string(std::clamp(all / partitions, least, most));
  };
  return {{"enable.partition.eof", "true"},
          {"auto.offset.reset", "error"},
          {"enable.auto.commit", "false"},
          {"fetch.wait.max.ms", "100"},
          {"queued.min.messages", share(100'000, 100, 100'000)},
          {"queued.max.messages.kbytes", share(16 << 10, 64, 16 << 10)},
          {"max.partition.fetch.bytes", share(4 << 20, 16 << 10, 1 << 20)}};
}

class KafkaReader final : public Reader {
 public:
  KafkaReader(const KafkaReading& reading, Notify notify)
      : reading_(reading),
        notify_(std::move(notify)),
        client_(reading.kafka, consumerDefaults(KafkaClient(reading.kafka, {}, {}).partitions()),
                {.onDown = [this](const std::string& problem) { noteLoss(problem); }}),
        metadata_{reading.kafka.topic} {
    findBeginnings(passed_);
  }

  ~KafkaReader() override {
    for (Partition& partition : partitions_) {
      partition.fetched.clear();
      if (partition.queue) rd_kafka_consume_stop(client_.topic(), partition.number);
    }
  }

  void read(Intake& intake) override {
    intake_ = &intake;
    progress_ = passed_;
    if (client_.partitions() == 0 && !awaitBroker()) return;
    addPartitions();
    for (bool running = true; running;) {
      bell_.silence();
      if (steadyNow() >= nextLook_) lookAround();
      bool tookAny = false;
      while (!intake.full() && takeNext()) tookAny = true;
      if (tookAny) {
        running = intake.submit([this, progress = progress_] { passed_ = progress; });
      } else {
        running = !std::ranges::all_of(partitions_, [](const Partition& one) {
          return one.ended && one.fetched.empty();
        }) && wait();
      }
    }
  }

  void persist(Archive& archive) override {
    archive(passed_);
    if (!archive.loading()) return;
    if (client_.partitions() > 0) passed_.resize(client_.partitions(), {RD_KAFKA_OFFSET_BEGINNING});
    // Format 1 did not know where a quiet partition ended.
    for (std::size_t i = 0; i < ends_.size(); ++i) {
      if (passed_[i].nextOffset == RD_KAFKA_OFFSET_END) passed_[i].nextOffset = ends_[i];
    }
  }

 private:
  static constexpr Duration kLookEvery = 2 * kSecond;
  static constexpr Duration kPauseAfterError = 200 * kMillisecond;

  /// The first checkpoint must say where a partition ended, even if that stays quiet.
  void findBeginnings(std::vector<Progress>& progress) {
    const bool startsAtEnd = reading_.startsAtEnd && progress.empty();
    progress.resize(client_.partitions(), {RD_KAFKA_OFFSET_BEGINNING});
    for (int i = 0; i < client_.partitions() && (reading_.startsAtEnd || reading_.stopsAtEnd); ++i) {
      ends_.push_back(client_.offsetsOf(i).end);
      if (startsAtEnd) progress[i].nextOffset = ends_[i];
    }
  }

  /// False once the run has stopped.
  bool awaitBroker() {
    for (rd_kafka_resp_err_t error{};
         (error = client_.countPartitions(kPauseAfterError)) != RD_KAFKA_RESP_ERR_NO_ERROR;) {
      if (isLasting(error)) throw IoError("cannot read " + client_.describe(error));
      noteLoss(client_.describe(error));
      rd_kafka_poll(client_.client(), 0);
      if (!intake_->wait(kPauseAfterError)) return false;
    }
    noteReturn();
    findBeginnings(progress_);
    return intake_->submit([this, progress = progress_] { passed_ = progress; });
  }

  /// Good until the next call.
  Envelope envelopeOf(const rd_kafka_message_t& message) {
    const std::string_view key(static_cast<const char*>(message.key), message.key_len);
    const std::int64_t milliseconds = rd_kafka_message_timestamp(&message, nullptr);
    metadata_[1] = message.key == nullptr ? Value()
                   : isUtf8(key)          ? std::string(key)
                                          : absl::Base64Escape({key.data(), key.size()});
    metadata_[2] =
        milliseconds >= 0 && milliseconds <= kMaxTime / kMillisecond ? Timestamp{milliseconds * kMillisecond} : Value();
    metadata_[3] = std::int64_t{message.partition};
    return {metadata_};
  }

  void noteLoss(const std::string& problem) {
    if (!std::exchange(isDown_, true)) notify_("lost", "cannot read for now from " + problem);
  }

  void noteReturn() {
    if (std::exchange(isDown_, false)) notify_("regained", "can read again");
  }

  /// Finds new partitions, and whether a lost broker is back.
  void lookAround() {
    rd_kafka_poll(client_.client(), 0);
    if (client_.countPartitions(kSecond) == RD_KAFKA_RESP_ERR_NO_ERROR) noteReturn();
    if (!reading_.stopsAtEnd) addPartitions();
    nextLook_ = steadyNow() + kLookEvery;
  }

  void addPartitions() {
    progress_.resize(client_.partitions(), {RD_KAFKA_OFFSET_BEGINNING});
    for (std::size_t i = partitions_.size(); i < progress_.size(); ++i) {
      Partition& partition = partitions_.emplace_back();
      partition.number = static_cast<int>(i);
      partition.heartbeat = progress_[i].heartbeat;
      partition.next = progress_[i].nextOffset;
      if (reading_.stopsAtEnd) partition.end = ends_[i];
      startFetching(partition);
    }
  }

  void startFetching(Partition& partition) {
    partition.restartAt = kInfinity;
    partition.queue.reset(rd_kafka_queue_new(client_.client()));
    rd_kafka_queue_cb_event_enable(
        partition.queue.get(), [](rd_kafka_t*, void* bell) { static_cast<Bell*>(bell)->ring(); }, &bell_);
    if (rd_kafka_consume_start_queue(client_.topic(), partition.number, partition.next, partition.queue.get()) != 0) {
      throw IoError("cannot read " + client_.describe(rd_kafka_last_error()));
    }
  }

  bool isJump(const Partition& partition, std::size_t index) const {
    const Duration maxJump = intake_->maxJump();
    return maxJump > 0 && partition.heartbeat != kBeginning &&
           partition.fetched[index].start > shifted(partition.heartbeat, maxJump);
  }

  /// Whether the place of its next message is known. After a jump that takes the message after it.
  bool isReady(const Partition& partition) const {
    return !partition.fetched.empty() &&
           (!isJump(partition, 0) || partition.fetched.size() > 1 || partition.ended || isIdle(partition));
  }
  bool isIdle(const Partition& partition) const {
    return intake_->idleTimeout() > 0 && partition.silence >= intake_->idleTimeout();
  }

  /// A row that is behind, or that has a bad clock, goes straight after its predecessor, for the order policy to judge.
  Time placeOfNext(const Partition& partition) const {
    if (!isReady(partition) || (isJump(partition, 0) && partition.fetched.size() > 1 && !isJump(partition, 1)))
      return partition.heartbeat;
    return std::max(partition.heartbeat, partition.fetched[0].start);
  }

  bool takeNext() {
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
    progress_[first->number] = {message.offset + 1, first->heartbeat};
    if (message.payload == nullptr) {
      intake_->ignore();
    } else {
      intake_->add(first->fetched[0].payload(), message.offset, envelopeOf(message));
    }
    first->fetched.pop_front();
    return true;
  }

  bool fetch(Partition& partition) {
    if (!partition.queue && steadyNow() < partition.restartAt) return false;
    if (!partition.queue) startFetching(partition);
    Fetched next{{rd_kafka_consume_queue(partition.queue.get(), 0), rd_kafka_message_destroy}, kBeginning};
    if (!next.message) return false;
    const rd_kafka_resp_err_t error = next.message->err;
    partition.caughtUp = error == RD_KAFKA_RESP_ERR__PARTITION_EOF;
    if (error != RD_KAFKA_RESP_ERR_NO_ERROR && !partition.caughtUp) {
      next.message.reset();
      recover(partition, error);
      return false;
    }
    noteReturn();
    if (partition.caughtUp || next.message->offset >= partition.end) {
      partition.ended = reading_.stopsAtEnd;
      return true;
    }
    partition.next = next.message->offset + 1;
    partition.ended = partition.next == partition.end;
    if (partitions_.size() > 1 && next.message->payload != nullptr) {
      const std::optional<Time> start = intake_->startOf(next.payload(), envelopeOf(*next.message));
      next.start = start.value_or(kBeginning);
      if (start) partition.silence = 0;
    }
    partition.fetched.push_back(std::move(next));
    return true;
  }

  /// After some errors the library fetches no more, so it is started anew after each.
  void recover(Partition& partition, rd_kafka_resp_err_t error) {
    if (isLasting(error) || error == RD_KAFKA_RESP_ERR_MSG_SIZE_TOO_LARGE)
      throw IoError("cannot read " + client_.describe(error));
    rd_kafka_consume_stop(client_.topic(), partition.number);
    partition.queue.reset();
    partition.restartAt = steadyNow() + kPauseAfterError;
    if (error == RD_KAFKA_RESP_ERR__AUTO_OFFSET_RESET && partition.next >= 0 && passGap(partition)) return;
    noteLoss(client_.describe(error));
  }

  /// False if the partition has its next offset after all.
  bool passGap(Partition& partition) {
    const auto [first, end] = client_.offsetsOf(partition.number);
    if (partition.next >= first && partition.next <= end) return false;
    const std::string gap =
        partition.next < first
            ? fmt::format("partition {} of {} no longer has the offsets {} to {}", partition.number,
                          reading_.kafka.topic, partition.next, first - 1)
            : fmt::format("partition {} of {} now ends before the offset {}, as if it were made anew", partition.number,
                          reading_.kafka.topic, partition.next);
    if (!reading_.skipsLostOffsets) throw IoError(gap + "; set lostOffsets='skip' to go on at its earliest message");
    notify_("gap", gap + ", so it goes on at its earliest message");
    intake_->countLost(std::max<std::int64_t>(0, first - partition.next));
    partition.next = first;
    return true;
  }

  bool wait() {
    Duration timeout = kSecond;
    for (const Partition& partition : partitions_) {
      if (intake_->idleTimeout() > 0 && !isIdle(partition))
        timeout = std::min(timeout, intake_->idleTimeout() - partition.silence);
      if (!partition.queue) timeout = std::min(timeout, kPauseAfterError);
    }
    rd_kafka_poll(client_.client(), 0);
    const Time began = steadyNow();
    pollfd watched{bell_.descriptor(), POLLIN, 0};
    if (!intake_->wait(timeout, {&watched, 1})) return false;
    const Duration waited = steadyNow() - began;
    for (Partition& partition : partitions_) {
      if (partition.caughtUp && !isReady(partition)) partition.silence += waited;
    }
    return true;
  }

  KafkaReading reading_;
  Notify notify_;
  Intake* intake_ = nullptr;
  Bell bell_;
  bool isDown_ = false;
  Time nextLook_ = steadyNow() + kLookEvery;
  KafkaClient client_;
  std::array<Value, 4> metadata_;
  /// Where the partitions ended at the start, if that matters.
  std::vector<std::int64_t> ends_;
  std::deque<Partition> partitions_;
  /// After the messages that were taken, and after those that have gone down the plan.
  std::vector<Progress> progress_;
  std::vector<Progress> passed_;
};

}  // namespace

SourceBinding bindKafkaSource(Options& options) {
  const KafkaReading reading{.kafka = KafkaSettings::from(options),
                             .startsAtEnd = options.choice("startAt", {"earliest", "latest"}) == 1,
                             .stopsAtEnd = options.flag("stopAtEnd", false),
                             .skipsLostOffsets = options.choice("lostOffsets", {"fail", "skip"}) == 1};
  return {
      .origin = reading.kafka.topic,
      .open = [=](const ReaderSettings& settings) { return std::make_unique<KafkaReader>(reading, settings.notify); },
      .metadata = {{"_topic", Type::String},
                   {"_key", Type::String},
                   {"_timestamp", Type::Timestamp},
                   {"_partition", Type::Long}}};
}

}  // namespace nostos
