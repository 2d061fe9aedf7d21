// Where a group's rows leave in the order they came, the window is a queue. A row is then three steps for each
// function: the oldest leaves, the new one comes, and the total is read.
#include <deque>

#include "operators/aggregates/aggregator.h"
#include "operators/aggregates/fused_aggregates.h"
#include "operators/state/chains.h"
#include "operators/state/exchange.h"

namespace nostos {
namespace {

class alignas(kPartAlignment) QueueAggregate final : public Operator {
 public:
  QueueAggregate(const AggregatePlan& plan, std::size_t rows, const ColumnSet& used)
      : mostRows_(rows), aggregator_(plan, used) {
    changed_.reserve(kPartAlignment);
  }

  [[gnu::flatten]] void process(const Input& input, Output& output) override {
    const Batch& batch = input.batch();
    aggregator_.begin(batch, output);
    for (std::uint32_t row = 0, rows = batch.size(); row < rows; ++row) {
      if (batch.start(row) != unsettled_) {
        settleBefore(batch.start(row));
        if (mostRows_ != 0) row = slideWhileAlone(batch, row);
      }
      unsettled_ = batch.start(row);
      const KeyId id = aggregator_.groupOf(row);
      Group& group = touch(id);
      if (group.rows == mostRows_ && mostRows_ != 0) {
        aggregator_.step(Kind::Expire, id, 0);
      } else {
        ++group.rows;
      }
      aggregator_.step(Kind::Add, id, 0, row);
      if (mostRows_ == 0 && batch.end(row) != kInfinity) leaving_.push_back({batch.end(row), id});
    }
    settleBefore(input.heartbeat);
    aggregator_.end();
  }

  void persist(Archive& archive) override { archive(aggregator_, groups_, changed_, leaving_, unsettled_); }

 private:
  using Kind = Aggregator::Kind;

  struct Group {
    Time result = kNoToken;
    std::uint32_t rows = 0;
    std::uint32_t changed = 0;
  };
  struct Leaving {
    Time end;
    std::uint64_t group;
  };

  Group& touch(KeyId id) {
    Group& group = entryFor(groups_, id);
    if (std::exchange(group.changed, 1) == 0) changed_.push_back(id);
    return group;
  }

  /// Rows that have an instant to themselves need no settling. Returns the first from `row` on that may not.
  std::uint32_t slideWhileAlone(const Batch& batch, std::uint32_t row) {
    constexpr std::uint32_t kWorthSliding = 4;
    const Time* starts = batch.starts->words.data();
    std::uint32_t end = row;
    while (end + 1 < batch.size() && starts[end] != starts[end + 1]) ++end;
    if (end - row < kWorthSliding) return row;
    const auto most = static_cast<std::uint32_t>(std::min<std::size_t>(mostRows_, UINT32_MAX));
    while (row < end) {
      for (const KeyId id : aggregator_.slide(batch, row, end, most)) {
        Group& group = entryFor(groups_, id);
        group.rows += group.rows < most ? 1 : 0;
        if (group.result != kNoToken) aggregator_.close(group.result, starts[row]);
        group.result = aggregator_.results.open(starts[row++]);
      }
    }
    return row;
  }

  Time nextEnd() const { return leaving_.empty() ? kInfinity : leaving_.front().end; }

  [[gnu::always_inline]] void settleBefore(Time limit) {
    for (Time instant = 0; (instant = std::min(unsettled_, nextEnd())) < limit; unsettled_ = kInfinity) {
      for (; nextEnd() == instant; leaving_.pop_front()) {
        const auto id = static_cast<KeyId>(leaving_.front().group);
        --touch(id).rows;
        aggregator_.step(Kind::Expire, id, 0);
      }
      settle(instant);
    }
  }

  void settle(Time instant) {
    if (changed_.size() > 1) aggregator_.groups.sort(changed_);
    // All closes come first, since a full batch may leave in the middle of this instant.
    for (const KeyId id : changed_) {
      if (groups_[id].result != kNoToken) aggregator_.close(groups_[id].result, instant);
    }
    for (const KeyId id : changed_) {
      Group& group = groups_[id];
      if (group.rows == 0) {
        group = {};
        aggregator_.groups.erase(id);
        continue;
      }
      aggregator_.appendResult(id, 0);
      group.result = aggregator_.results.open(instant);
      group.changed = 0;
    }
    changed_.clear();
  }

  std::size_t mostRows_;
  Aggregator aggregator_;
  std::vector<Group> groups_;
  std::vector<KeyId> changed_;
  std::deque<Leaving> leaving_;
  /// The instant at which rows have come that are not settled yet.
  Time unsettled_ = kInfinity;
};

}  // namespace

std::unique_ptr<Operator> makeQueueAggregate(AggregatePlan plan, std::size_t rows, const ColumnUse& use) {
  for (Aggregation& each : plan.aggregations) each.make = [make = each.make] { return make()->queued(); };
  KeySplit split = splitByGroups(
      plan, use, [plan, rows](const ColumnSet& used) { return std::make_unique<QueueAggregate>(plan, rows, used); });
  split.fewestThreads = threadsToSplit(plan.aggregations.size());
  return exchangeByKey(std::move(split));
}

}  // namespace nostos
