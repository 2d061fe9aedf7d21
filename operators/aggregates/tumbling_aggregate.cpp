#include <algorithm>

#include "operators/aggregates/aggregator.h"
#include "operators/state/chains.h"
#include "operators/state/exchange.h"
#include "operators/windows/window_grid.h"

namespace nostos {
namespace {

/// A group's slot is its number.
class alignas(kPartAlignment) TumblingAggregate final : public Operator {
 public:
  TumblingAggregate(const AggregatePlan& plan, const ColumnSet& used)
      : grid_(plan.ends.grid), lingers_(plan.lingers), evenIfEmpty_(plan.evenIfEmpty), aggregator_(plan, used) {}

  void process(const Input& input, Output& output) override {
    const Batch& batch = input.batch();
    aggregator_.begin(batch, output);
    for (std::uint32_t row = 0, last = 0; row < batch.size(); row = last) {
      const Buffer<Time>& starts = batch.starts->words;
      last = std::upper_bound(starts.begin() + row, starts.end(), starts[row]) - starts.begin();
      reportBefore(starts[row]);
      window_ = {starts[row], batch.end(row)};
      hasRows_ = true;
      const std::span<const KeyId> groups = aggregator_.addToGroups(row, last, members_);
      if (lingers_ == 0) continue;
      for (const KeyId group : groups) entryFor(lastEnds_, group) = window_.end;
    }
    if (evenIfEmpty_ && input.finished() && window_.start != kBeginning) {
      window_ = {kBeginning, kBeginning + 1};
      members_.push_back(aggregator_.groupOf(0));
    }
    // Groups that linger without limit would otherwise go on for ever at the end of input.
    const Time lastUseful = std::max(input.sourceTime, hasRows_ ? window_.start : kBeginning);
    reportBefore(lingers_ == kInfinity ? std::min(input.heartbeat, lastUseful + 1) : input.heartbeat);
    aggregator_.end();
  }

  Time heartbeat(Time inputHeartbeat) const override {
    return members_.empty() || inputHeartbeat == kInfinity ? inputHeartbeat : std::min(inputHeartbeat, window_.start);
  }

  void persist(Archive& archive) override { archive(aggregator_, members_, lastEnds_, window_, hasRows_); }

 private:
  using Kind = Aggregator::Kind;
  static constexpr std::size_t kKeysAhead = 16;

  void reportBefore(Time limit) {
    while (!members_.empty() && window_.start < limit) {
      if (hasRows_) aggregator_.groups.sort(members_);
      const auto end = static_cast<std::uint64_t>(window_.end);
      for (std::size_t ahead = kKeysAhead; const KeyId group : members_) {
        if (++ahead < members_.size()) {
          aggregator_.groups.prefetchKey(members_[ahead]);
          aggregator_.groups.prefetchBytes(members_[ahead - kKeysAhead / 2]);
        }
        aggregator_.appendResult(group, group, end >> 32U, static_cast<std::uint32_t>(end));
        aggregator_.results.appendInterval(window_.start, window_.end);
      }
      moveOn();
    }
  }

  void moveOn() {
    const bool anyMayStay = lingers_ != 0 && window_.end != kInfinity;
    if (anyMayStay) window_ = grid_->firstEndingAfter(window_.end);
    hasRows_ = false;
    std::erase_if(members_, [&](KeyId group) {
      aggregator_.step(Kind::Clear, group, group);
      if (anyMayStay && (lingers_ == kInfinity || window_.start < endAfter(lastEnds_[group], lingers_))) return false;
      aggregator_.step(Kind::Expire, group, group);
      if (anyMayStay) aggregator_.groups.erase(group);
      return true;
    });
    if (!anyMayStay) aggregator_.groups.clear();
  }

  std::shared_ptr<const WindowGrid> grid_;
  Duration lingers_;
  bool evenIfEmpty_;
  Aggregator aggregator_;
  /// The groups that the current window will report.
  std::vector<KeyId> members_;
  /// By group: the end of its last window with rows.
  std::vector<Time> lastEnds_;
  Window window_{};
  bool hasRows_ = false;
};

}  // namespace

std::unique_ptr<Operator> makeTumblingAggregate(const AggregatePlan& plan, const ColumnSet& used) {
  return std::make_unique<TumblingAggregate>(plan, used);
}

}  // namespace nostos
