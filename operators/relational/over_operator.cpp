// Runs window functions. Each partition keeps its recent rows, and a row's results are worked out once the rows that
// they need are there: `lag(v, 2)` keeps two rows, and `lead(v)` holds a row back until its partition's next one.
#include <algorithm>
#include <deque>

#include "operators/relational/frame_aggregates.h"
#include "operators/state/column_times.h"
#include "operators/state/exchange.h"
#include "operators/windows/whole_instants.h"

namespace nostos {
namespace {

class alignas(kPartAlignment) Over final : public Operator {
 public:
  Over(const OverPlan& plan, const ColumnUse& use, bool asPart)
      : plan_(plan),
        asPart_(asPart),
        evaluators_(plan.arguments.begin(), plan.arguments.end()),
        instants_(withPositions(plan.input, Field{}), withPositions(use.inputs[0], true)),
        table_(plan.input, plan.partition),
        rows_(plan.stored, storedColumns(plan, use)),
        scans_(plan.functions.size()),
        decided_(plan.input, use.outputs[0]) {
    for (const WindowFunction& function : plan.functions) results_.emplace_back(function.type);
    for (std::size_t i = 0; i < plan.functions.size(); ++i) {
      const WindowFunction& function = plan.functions[i];
      if (function.kind != Kind::Aggregate) continue;
      const auto same = std::ranges::find(frames_, function.frame, &FrameAggregates::frame);
      const bool hasQueues = std::ranges::all_of(plan.functions, [&](const WindowFunction& other) {
        return other.kind != Kind::Aggregate || other.frame != function.frame || other.make()->queued() != nullptr;
      });
      FrameAggregates& frame = same != frames_.end() ? *same : frames_.emplace_back(function.frame, hasQueues);
      frame.add(function, plan.stored, results_[i]);
    }
  }

  void process(const Input& input, Output& output) override {
    if (plan_.mode == Mode::Ahead) return lookAhead(input, output);
    if (plan_.mode == Mode::AtOnce) return lookBack(input.batch(), output);
    instants_.feed(input, [&](const Batch& batch) { lookBack(batch, output); });
  }

  void persist(Archive& archive) override {
    archive(instants_, table_, rows_, partitions_, scans_, timers_, bucket_, sweepAt_);
    for (FrameAggregates& frame : frames_) archive(frame);
  }

 private:
  using Kind = WindowFunction::Kind;
  using Mode = OverPlan::Mode;

  struct Partition {
    OrderedRows rows;
    struct {
      /// The first row without results.
      std::int64_t next = 0;
      std::int64_t rank = 0;
      std::int64_t denseRank = 0;
      std::int64_t rankedOrder = 0;
      /// The rows for which time has passed far enough.
      std::int64_t ripe = 0;
      Time lastStart = kInfinity;
    } at;

    void persist(Archive& archive) { archive(rows, at); }
  };
  /// For a shift that skips nulls: `found` values lie between the current row and row `edge`.
  struct Scan {
    std::int64_t edge = 0;
    std::int64_t found = 0;
  };
  struct Timer {
    Time due;
    std::uint64_t key;
  };

  template <class List, class Item>
  List withPositions(List list, const Item& item) const {
    if (asPart_) list.push_back(item);
    return list;
  }

  static ColumnSet storedColumns(const OverPlan& plan, const ColumnUse& use) {
    ColumnSet kept = plan.mode == Mode::Ahead ? use.inputs[0] : ColumnSet(plan.input.size());
    kept.resize(plan.stored.size(), true);
    for (const SortKey& key : plan.order) kept[key.column] = kept[key.column] || !plan.isMeasurable();
    return kept;
  }

  Batch withArguments(const Batch& batch, Output& output) {
    if (batch.empty()) return {};
    keys_.assign(batch, plan_.partition);
    Batch stored = batch;
    stored.columns.resize(plan_.input.size());
    for (Evaluator& evaluator : evaluators_) {
      stored.columns.push_back(evaluator.evaluate(batch));
      output.countFailures(evaluator.takeFailures());
    }
    return stored;
  }

  void lookBack(const Batch& batch, Output& output) {
    if (batch.empty()) return;
    const Batch stored = withArguments(batch, output);
    for (std::size_t row = 0; row < batch.size();) {
      const Time instant = batch.start(row);
      if (plan_.bucket) {
        const Time bucket = batch.column(*plan_.bucket).integer(row);
        if (std::exchange(bucket_, bucket) != bucket) forgetBefore(kInfinity);
      }
      if (plan_.memory && table_.size() >= sweepAt_) forgetBefore(shifted(instant, -*plan_.memory));
      together_.clear();
      do {
        together_.push_back(append(stored, row++));
      } while (plan_.mode != Mode::AtOnce && row < batch.size() && batch.start(row) == instant);
      for (std::size_t index = 0; index < together_.size(); ++index) {
        constexpr std::size_t kAhead = 8;
        if (index + kAhead < together_.size()) prefetchPartition(together_[index + kAhead]);
        evaluate(together_[index]);
      }
      if (plan_.mode == Mode::WholePartitions) forgetBefore(kInfinity);
    }
    send(batch, output);
  }

  void lookAhead(const Input& input, Output& output) {
    const Batch stored = withArguments(input.batch(), output);
    for (std::size_t row = 0; row < stored.size(); ++row) {
      ripenBefore(stored.start(row), output);
      const KeyId key = append(stored, row);
      if (plan_.wait) timers_.push_back({std::min(shifted(stored.start(row), *plan_.wait), kLastInstant), key});
      decide(key, stored.start(row), false, output);
    }
    ripenBefore(input.heartbeat, output);
    for (KeyId key = 0; input.finished() && key < table_.idLimit(); ++key) decide(key, kLastInstant, true, output);
    send(decided_.take(), output);
  }

  void ripenBefore(Time time, Output& output) {
    for (; !timers_.empty() && timers_.front().due < time; timers_.pop_front()) {
      const auto key = static_cast<KeyId>(timers_.front().key);
      ++partitions_[key].at.ripe;
      decide(key, timers_.front().due, false, output);
    }
  }

  void decide(KeyId key, Time instant, bool isOver, Output& output) {
    for (Partition& partition = partitions_[key];
         partition.at.next < partition.rows.end() && (isOver || isReady(key));) {
      rows_.appendRow(static_cast<Slot>(partition.rows[partition.at.next].slot), decided_);
      evaluate(key);
      decided_.appendInterval(instant, kInfinity);
      if (decided_.size() >= output.batchRows()) send(decided_.take(), output);
    }
  }

  bool isReady(KeyId key) {
    const Partition& partition = partitions_[key];
    if (plan_.wait && partition.at.next >= partition.at.ripe) return false;
    const std::int64_t later = partition.rows.end() - partition.at.next - 1;
    for (std::size_t i = 0; i < plan_.functions.size(); ++i) {
      const WindowFunction& function = plan_.functions[i];
      if (function.kind == Kind::Aggregate && !function.frame.isRange && later < function.frame.to) return false;
      if (function.kind != Kind::Shift || function.offset <= 0) continue;
      if ((function.skipsNulls ? scanAhead(i, key).found : later) < function.offset) return false;
    }
    return true;
  }

  /// It spans several cache lines.
  [[gnu::always_inline]] void prefetchPartition(KeyId key) const {
    if (key >= partitions_.size()) return;
    __builtin_prefetch(&partitions_[key]);
    __builtin_prefetch(&partitions_[key].at);
    __builtin_prefetch(&partitions_[key].at.lastStart);
  }

  KeyId append(const Batch& stored, std::size_t row) {
    constexpr std::size_t kAhead = 6;
    const KeyId soon = table_.guess(keys_, row + kAhead);
    prefetchPartition(table_.guess(keys_, row + 2 * kAhead));
    if (soon < partitions_.size()) {
      partitions_[soon].rows.prefetchEnds();
      for (const FrameAggregates& frame : frames_) frame.prefetchExtent(soon);
    }
    if (const KeyId next = table_.guess(keys_, row + kAhead / 2); next < partitions_.size()) {
      const OrderedRows& rows = partitions_[next].rows;
      if (rows.begin() < rows.end()) rows_.prefetchRow(static_cast<Slot>(rows[rows.begin()].slot));
    }
    const KeyId key = table_.insert(keys_, row);
    Partition& partition = entryFor(partitions_, key);
    const Slot slot = rows_.add(stored, row);
    std::int64_t order = 0;
    if (plan_.isMeasurable()) {
      const SortKey& by = plan_.order[0];
      order = static_cast<std::int64_t>(by.leadingWord(stored.column(by.column), row) ^ kSignBit);
    } else if (!plan_.order.empty() && partition.rows.end() > 0) {
      const OrderedRow& last = partition.rows[partition.rows.end() - 1];
      order = last.order + (std::is_eq(compareRows(plan_.order, rows_, static_cast<Slot>(last.slot), slot)) ? 0 : 1);
    }
    partition.rows.append({order, slot});
    partition.at.lastStart = stored.start(row);
    return key;
  }

  /// Appends the results of a partition's next row, and drops the rows that no later one needs.
  void evaluate(KeyId key) {
    Partition& partition = partitions_[key];
    auto& at = partition.at;
    const std::int64_t current = at.next;
    if (current == 0 || partition.rows[current].order != at.rankedOrder) {
      at.rank = current + 1;
      ++at.denseRank;
      at.rankedOrder = partition.rows[current].order;
    }
    std::int64_t needed = plan_.isMeasurable() || plan_.order.empty() ? current + 1 : current;
    for (std::size_t i = 0; i < plan_.functions.size(); ++i) {
      switch (plan_.functions[i].kind) {
        case Kind::RowNumber: results_[i].appendInteger(current + 1); break;
        case Kind::Rank: results_[i].appendInteger(at.rank); break;
        case Kind::DenseRank: results_[i].appendInteger(at.denseRank); break;
        case Kind::Shift: needed = std::min(needed, shift(i, key)); break;
        case Kind::Aggregate: break;
      }
    }
    for (FrameAggregates& frame : frames_)
      needed = std::min(needed, frame.evaluate(key, partition.rows, current, rows_));
    ++at.next;
    partition.rows.dropBefore(needed, rows_);
  }

  bool hasValue(const WindowFunction& function, const Partition& partition, std::int64_t number) const {
    return !rows_.isNull(static_cast<Slot>(partition.rows[number].slot), function.arguments[0]);
  }

  /// Moves the edge on until it is at the wanted value, or at the last row.
  Scan& scanAhead(std::size_t index, KeyId key) {
    const WindowFunction& function = plan_.functions[index];
    const Partition& partition = partitions_[key];
    Scan& scan = entryFor(scans_[index], key);
    scan.edge = std::max(scan.edge, partition.at.next);
    while (scan.found < function.offset && scan.edge + 1 < partition.rows.end()) {
      if (hasValue(function, partition, ++scan.edge)) ++scan.found;
    }
    return scan;
  }

  /// Appends the value of LAG or LEAD, and returns the first row that it still needs.
  std::int64_t shift(std::size_t index, KeyId key) {
    const WindowFunction& function = plan_.functions[index];
    const Partition& partition = partitions_[key];
    const std::int64_t current = partition.at.next;
    std::int64_t wanted = current + function.offset;
    std::int64_t needed = wanted + 1;
    if (function.skipsNulls && function.offset > 0) {
      Scan& scan = scanAhead(index, key);
      wanted = scan.found == function.offset ? scan.edge : -1;
      if (scan.edge > current && hasValue(function, partition, current + 1)) --scan.found;
    } else if (function.skipsNulls && function.offset < 0) {
      Scan& scan = entryFor(scans_[index], key);
      wanted = scan.found == -function.offset ? scan.edge : -1;
      if (hasValue(function, partition, current)) ++scan.found;
      for (; scan.edge <= current && (scan.found > -function.offset || !hasValue(function, partition, scan.edge));
           ++scan.edge) {
        if (hasValue(function, partition, scan.edge)) --scan.found;
      }
      needed = scan.edge;
    }
    const bool exists = wanted >= 0 && wanted < partition.rows.end();
    if (exists || function.arguments.size() > 1) {
      rows_.appendValue(static_cast<Slot>(partition.rows[exists ? wanted : current].slot),
                        function.arguments[exists ? 0 : 1], results_[index]);
    } else {
      results_[index].appendNull();
    }
    return needed;
  }

  void forgetBefore(Time time) {
    for (KeyId key = 0; key < table_.idLimit(); ++key) {
      Partition& partition = partitions_[key];
      if (partition.at.lastStart >= time) continue;
      partition.rows.dropBefore(partition.rows.end(), rows_);
      partition = {};
      for (FrameAggregates& frame : frames_) frame.forget(key);
      for (std::vector<Scan>& scans : scans_) {
        if (key < scans.size()) scans[key] = {};
      }
      if (time != kInfinity) table_.erase(key);
    }
    if (time == kInfinity) table_.clear();
    sweepAt_ = 2 * table_.size() + kFewKeys;
  }

  void send(const Batch& rows, Output& output) {
    for (FrameAggregates& frame : frames_) output.countFailures(frame.flush());
    if (rows.empty()) return;
    Batch result{rows.columns, rows.starts, nullptr};
    result.columns.resize(plan_.input.size());
    for (Column& column : results_) result.columns.push_back(share(std::exchange(column, Column(column.type))));
    if (asPart_) result.columns.push_back(rows.columns.back());
    output.emit(std::move(result));
  }

  static constexpr std::size_t kFewKeys = 1024;

  OverPlan plan_;
  bool asPart_;
  std::vector<Evaluator> evaluators_;
  Keys keys_;
  std::vector<KeyId> together_;
  std::vector<Column> results_;

  WholeInstants instants_;
  KeyTable table_;
  RowStore rows_;
  std::vector<Partition> partitions_;
  /// By function, then by partition.
  std::vector<std::vector<Scan>> scans_;
  std::deque<FrameAggregates> frames_;
  std::deque<Timer> timers_;
  Time bucket_ = kBeginning;
  std::size_t sweepAt_ = kFewKeys;
  BatchBuilder decided_;
};

}  // namespace

std::unique_ptr<Operator> makeOver(const OverPlan& plan, const ColumnUse& use, bool asPart) {
  std::unique_ptr<Operator> faster = makeOverEarlierRows(plan, use, asPart);
  return faster ? std::move(faster) : std::make_unique<Over>(plan, use, asPart);
}

}  // namespace nostos
