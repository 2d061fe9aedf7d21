// Aggregates over distinct values in tumbling windows, with one set of values for each group and window. A value that
// the group has had is made null, which every function skips: 7, 7, 9 becomes 7, null, 9.
//
// DISTINCT gives one row for a value that is in two windows in a row. So where a group has nothing but the same values
// again, its result goes on too, and the sets of the window before are kept to tell.
#include <absl/container/flat_hash_set.h>

#include "operators/aggregates/aggregator.h"
#include "operators/aggregates/fused_aggregates.h"
#include "operators/state/chains.h"
#include "operators/state/exchange.h"

namespace nostos {
namespace {

/// Which groups have had which values in one window.
class ValuesOfGroups {
 public:
  ValuesOfGroups(const Schema& schema, const DistinctColumns& columns) : values_(schema, columns) {}

  /// Says whether it is new to the group.
  bool add(KeyId group, const Keys& keys, std::size_t row) {
    const KeyId value = values_.insert(keys, row);
    if (value < firstGroups_.size()) return firstGroups_[value] != group && others_.insert(pairOf(group, value)).second;
    firstGroups_.push_back(group);
    return true;
  }
  bool has(KeyId group, const Keys& keys, std::size_t row) const {
    const KeyId value = values_.find(keys, row);
    return value != kNoKey && (firstGroups_[value] == group || others_.contains(pairOf(group, value)));
  }
  void clear() {
    if (firstGroups_.empty()) return;
    values_.clear();
    firstGroups_.clear();
    others_.clear();
  }
  void persist(Archive& archive) { archive(values_, firstGroups_, others_); }

 private:
  static std::uint64_t pairOf(KeyId group, KeyId value) { return std::uint64_t{group} << 32U | value; }

  KeyTable values_;
  /// By value. Most values belong to one group, and so need no second look-up.
  std::vector<KeyId> firstGroups_;
  absl::flat_hash_set<std::uint64_t> others_;
};

class alignas(kPartAlignment) DistinctAggregate final : public Operator {
 public:
  DistinctAggregate(const AggregatePlan& plan, const std::vector<DistinctColumns>& sets, bool seesAllRows,
                    const ColumnSet& used)
      : groupBy_(plan.groupBy), seesAllRows_(seesAllRows), aggregator_(plan, used) {
    for (const DistinctColumns& columns : sets)
      sets_.push_back({columns, {plan.input, columns}, {plan.input, columns}});
  }

  void process(const Input& input, Output& output) override {
    const Batch& batch = input.batch();
    for (std::size_t row = 0, last = 0; row < batch.size(); row = last) {
      const Buffer<Time>& starts = batch.starts->words;
      last = std::upper_bound(starts.begin() + row, starts.end(), starts[row]) - starts.begin();
      reportBefore(starts[row], output);
      start_ = starts[row];
      end_ = batch.end(row);
      add(batch.slice(row, last), output);
    }
    reportBefore(input.heartbeat, output);
    aggregator_.results.flush(output);
  }

  Time heartbeat(Time inputHeartbeat) const override { return members_.empty() ? inputHeartbeat : start_; }

  void persist(Archive& archive) override {
    archive(aggregator_, groups_, members_, shown_, start_, end_, shownUntil_);
    for (Set& set : sets_) archive(set.current, set.previous);
  }

 private:
  using Kind = Aggregator::Kind;

  struct Set {
    DistinctColumns columns;
    ValuesOfGroups current;
    ValuesOfGroups previous;
  };
  struct Group {
    Time result = kNoToken;
    /// Of all its sets together, in this window and in the one of its result.
    std::uint64_t values = 0;
    std::uint64_t shownValues = 0;
    std::uint32_t isMember = 0;
    std::uint32_t hasNewValue = 0;
  };

  void findGroups(const Batch& batch) {
    const std::size_t rows = groupBy_.empty() ? 1 : batch.size();
    if (groupBy_.empty()) {
      keys_.assign(std::span<const Column* const>(), 1);
    } else {
      keys_.assign(batch, groupBy_);
    }
    rowGroups_.resize(rows);
    for (std::size_t row = 0; row < rows; ++row) {
      const KeyId id = rowGroups_[row] = aggregator_.groups.insert(keys_, row);
      if (std::exchange(entryFor(groups_, id).isMember, 1) == 0) members_.push_back(id);
    }
    rowGroups_.resize(batch.size(), rowGroups_[0]);
  }

  void add(Batch batch, Output& output) {
    findGroups(batch);
    const Batch whole = batch;
    for (Set& set : sets_) {
      keys_.assign(whole, set.columns);
      Buffer<std::uint8_t> repeats;
      repeats.resize(whole.size(), 1);
      for (std::size_t row = 0; row < repeats.size(); ++row) {
        if (!set.current.add(rowGroups_[row], keys_, row)) continue;
        repeats[row] = 0;
        Group& group = groups_[rowGroups_[row]];
        ++group.values;
        if (group.result != kNoToken && group.hasNewValue == 0 && !set.previous.has(rowGroups_[row], keys_, row))
          group.hasNewValue = 1;
      }
      for (const std::size_t index : set.columns) {
        Column firsts = whole.column(index);
        firsts.nulls.resize(repeats.size(), 0);
        std::ranges::transform(firsts.nulls, repeats, firsts.nulls.begin(), std::bit_or());
        batch.columns[index] = share(std::move(firsts));
      }
    }
    aggregator_.beginWithoutKeys(batch, output);
    if (groupBy_.empty()) {
      aggregator_.step(Kind::Add, rowGroups_[0], rowGroups_[0], 0, batch.size());
    } else {
      aggregator_.addToSlots(rowGroups_, aggregator_.groups.idLimit());
    }
    aggregator_.endWithoutFlush();
  }

  void reportBefore(Time limit, Output& output) {
    const bool windowIsOver = !members_.empty() && start_ < limit;
    if (!windowIsOver && (shown_.empty() || shownUntil_ >= limit)) return;
    aggregator_.beginWithoutKeys({}, output);
    if (windowIsOver) reportWindow();
    if (shownUntil_ < limit) endResults();
    aggregator_.endWithoutFlush();
  }

  /// Ends the results that the current window does not go on with.
  void endResults() {
    for (const KeyId id : std::exchange(shown_, {})) {
      Group& group = groups_[id];
      if (group.isMember != 0 && group.hasNewValue == 0 && group.values == group.shownValues) continue;
      aggregator_.close(std::exchange(group.result, kNoToken), shownUntil_);
      if (group.isMember == 0) aggregator_.groups.erase(id);
    }
  }

  void reportWindow() {
    endResults();
    aggregator_.groups.sort(members_);
    for (const KeyId id : members_) {
      Time result = groups_[id].result;
      if (result == kNoToken) aggregator_.appendResultOfSlot(id, id);
      if (seesAllRows_) {
        aggregator_.results.appendInterval(start_, end_);
      } else if (result == kNoToken) {
        result = aggregator_.results.open(start_);
      }
      aggregator_.step(Kind::Clear, id, id);
      aggregator_.step(Kind::Expire, id, id);
      groups_[id] = {.result = result, .shownValues = groups_[id].values};
    }
    for (Set& set : sets_) {
      if (!seesAllRows_) std::swap(set.current, set.previous);
      set.current.clear();
    }
    if (seesAllRows_) aggregator_.groups.clear();
    if (!seesAllRows_) shown_.swap(members_);
    members_.clear();
    shownUntil_ = end_;
  }

  std::vector<std::size_t> groupBy_;
  bool seesAllRows_;
  Aggregator aggregator_;
  std::vector<Set> sets_;
  std::vector<Group> groups_;
  /// The groups with rows in the current window, and those whose results are open.
  std::vector<KeyId> members_;
  std::vector<KeyId> shown_;
  Time start_ = kBeginning;
  Time end_ = kBeginning;
  Time shownUntil_ = kBeginning;
  Keys keys_;
  std::vector<KeyId> rowGroups_;
};

}  // namespace

std::unique_ptr<Operator> makeDistinctAggregate(const AggregatePlan& plan, const std::vector<DistinctColumns>& sets,
                                                bool seesAllRows, const ColumnSet& used) {
  return std::make_unique<DistinctAggregate>(plan, sets, seesAllRows, used);
}

}  // namespace nostos
