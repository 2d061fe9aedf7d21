// One partial result for each session, and none of its rows. Results leave in order of their starts, so a session that
// has ended waits in a queue for those that began before it.
#include <deque>

#include "operators/aggregates/fused_aggregates.h"
#include "operators/aggregates/panes.h"
#include "operators/state/exchange.h"

namespace nostos {
namespace {

class alignas(kPartAlignment) SessionAggregate final : public Operator {
 public:
  SessionAggregate(const AggregatePlan& plan, SessionRule rule, const ColumnSet& used)
      : rule_(std::move(rule)), used_(used), aggregator_(plan, used) {}

  void process(const Input& input, Output& output) override {
    const Batch& batch = input.batch();
    aggregator_.begin(batch, output);
    rowSlots_.resize(batch.size());
    for (std::uint32_t row = 0; row < rowSlots_.size(); ++row) {
      constexpr std::size_t kAhead = 12;
      if (aggregator_.groups.isLarge()) prefetch(partitions_, aggregator_.guessGroup(row + kAhead));
      const Time time = batch.start(row);
      const KeyId key = aggregator_.groupOf(row);
      Partition& partition = entryFor(partitions_, key);
      if (partition.slot == kNoSlot || endIfOver(partition, time)) begin(partition, key, time);
      partition.last = time;
      rowSlots_[row] = partition.slot;
    }
    aggregator_.addToSlots(rowSlots_, slotLimit_);
    while (!sessions_.empty() && reportOldest(input.heartbeat)) {
    }
    aggregator_.end();
  }

  Time heartbeat(Time inputHeartbeat) const override {
    return sessions_.empty() ? inputHeartbeat : sessions_.front().start;
  }

  void persist(Archive& archive) override {
    archive(aggregator_, partitions_, sessions_, firstSession_, knownEnded_, slots_, slotLimit_);
  }

 private:
  using Kind = Aggregator::Kind;

  struct Session {
    Time start;
    /// kBeginning while it is open.
    Time end;
    KeyId key;
    Slot slot;
  };
  struct Partition {
    /// Of its open session, if it has a slot.
    Time last = 0;
    Time full = 0;
    std::uint64_t session = 0;
    Slot slot = kNoSlot;
    /// Its sessions in the queue, which need its key.
    std::uint32_t queued = 0;
  };

  void begin(Partition& partition, KeyId key, Time time) {
    const Slot slot = slots_.take();
    slotLimit_ = std::max<std::size_t>(slotLimit_, slot + 1);
    aggregator_.step(Kind::Clear, slot, slot);
    partition = {time, rule_.maxDuration == 0 ? kInfinity : endAfter(time, rule_.maxDuration),
                 firstSession_ + sessions_.size(), slot, partition.queued + 1};
    sessions_.push_back({time, kBeginning, key, slot});
  }

  /// Ends the open session if a row at `time` could not join it.
  bool endIfOver(Partition& partition, Time time) {
    const Time end = endAfter(partition.last, rule_.threshold);
    if (time < std::min(end, partition.full)) return false;
    sessions_[partition.session - firstSession_].end = end;
    partition.slot = kNoSlot;
    return true;
  }

  /// Reports the sessions that began first, once all of them have ended.
  bool reportOldest(Time heartbeat) {
    constexpr std::size_t kAhead = 16;
    if (sessions_.size() > kAhead) {
      prefetch(partitions_, sessions_[kAhead].key);
      aggregator_.groups.prefetchKey(sessions_[kAhead].key);
    }
    const Time start = sessions_.front().start;
    for (; knownEnded_ < sessions_.size() && sessions_[knownEnded_].start == start; ++knownEnded_) {
      const Session& session = sessions_[knownEnded_];
      if (session.end == kBeginning && !endIfOver(partitions_[session.key], heartbeat)) return false;
    }
    const std::size_t count = std::exchange(knownEnded_, 0);
    if (count == 1) {
      report(sessions_.front());
    } else {
      std::vector<KeyId> keys;
      for (std::size_t index = 0; index < count; ++index)
        entryFor(placeOfKey_, keys.emplace_back(sessions_[index].key)) = index;
      aggregator_.groups.sort(keys);
      for (const KeyId key : keys) report(sessions_[placeOfKey_[key]]);
    }
    for (std::size_t index = 0; index < count; ++index) sessions_.pop_front();
    firstSession_ += count;
    return true;
  }

  void report(const Session& session) {
    aggregator_.appendResultOfSlot(session.key, session.slot);
    aggregator_.results.appendInterval(session.start, session.end);
    appendBound(used_.size() - 2, session.start);
    appendBound(used_.size() - 1, session.end);
    aggregator_.step(Kind::Expire, session.slot, session.slot);
    slots_.release(session.slot);
    if (--partitions_[session.key].queued == 0) aggregator_.groups.erase(session.key);
  }

  void appendBound(std::size_t column, Time time) {
    if (!used_[column]) return;
    if (!isInstant(time)) return aggregator_.results.column(column).appendNull();
    aggregator_.results.column(column).appendInteger(time);
  }

  SessionRule rule_;
  ColumnSet used_;
  Aggregator aggregator_;
  std::vector<Partition> partitions_;
  std::deque<Session> sessions_;
  std::uint64_t firstSession_ = 0;
  /// How many at the front of the queue are known to have ended.
  std::size_t knownEnded_ = 0;
  SlotPool slots_;
  std::size_t slotLimit_ = 0;
  std::vector<std::uint32_t> rowSlots_;
  std::vector<std::size_t> placeOfKey_;
};

}  // namespace

std::unique_ptr<Operator> makeSessionAggregate(const AggregatePlan& plan, const SessionRule& rule,
                                               const ColumnSet& used) {
  return std::make_unique<SessionAggregate>(plan, rule, used);
}

}  // namespace nostos
