#include <fmt/format.h>

#include <algorithm>

#include "operators/expressions/kernel.h"
#include "operators/relational/relational.h"
#include "operators/relational/sorted_runs.h"
#include "operators/state/result_rows.h"

namespace nostos {
namespace {

/// For a first key that follows time: a row waits only until no earlier one can come.
class SortInTime final : public Operator {
 public:
  SortInTime(SortOrder order, const ColumnTime& time, const Schema& schema, const ColumnUse& use)
      : order_(std::move(order)), floor_(time), rows_(schema, use.inputs[0]), results_(schema, use.outputs[0]) {}

  void process(const Input& input, Output& output) override {
    const Batch& batch = input.batch();
    for (std::size_t row = 0; row < batch.size(); ++row) {
      const Column& times = batch.column(order_[0].column);
      const Time time = times.isNull(row) ? kLastInstant : std::min(times.integer(row), kLastInstant);
      waiting_.push_back({time, seen_++, rows_.add(batch, row)});
      std::ranges::push_heap(waiting_, kIsLater);
    }
    heartbeat_ = floor_.at(input.heartbeat);
    // With one key, a later row of the same time comes after these anyway.
    const auto isDue = [&](Time time) { return time < heartbeat_ || (time == heartbeat_ && order_.size() == 1); };
    while (!waiting_.empty() && isDue(waiting_.front().time)) giveEarliest(output);
    results_.flush(output);
  }

  Time heartbeat(Time /*inputHeartbeat*/) const override { return heartbeat_; }
  void persist(Archive& archive) override {
    archive(rows_, waiting_, seen_);
    // Saved state may have them as a heap by all keys.
    if (archive.loading()) std::ranges::make_heap(waiting_, kIsLater);
  }

 private:
  struct Waiting {
    Time time;
    std::uint64_t position;
    Slot slot;
    std::uint32_t padding = 0;
  };

  struct Tied {
    std::uint64_t secondKey;
    std::uint32_t place;
    Slot slot;
  };

  static constexpr auto kIsLater = [](const Waiting& a, const Waiting& b) {
    return std::pair(a.time, a.position) > std::pair(b.time, b.position);
  };

  /// Gives all rows of the earliest time.
  void giveEarliest(Output& output) {
    const Time time = waiting_.front().time;
    tied_.clear();
    for (; !waiting_.empty() && waiting_.front().time == time; waiting_.pop_back()) {
      std::ranges::pop_heap(waiting_, kIsLater);
      const Slot slot = waiting_.back().slot;
      // The last instant also stands for null and for later times.
      const std::uint64_t word = order_.size() > 1 && time != kLastInstant ? order_[1].leadingWord(rows_, slot) : 0;
      tied_.push_back({word, static_cast<std::uint32_t>(tied_.size()), slot});
    }
    if (order_.size() > 1) {
      std::ranges::sort(tied_, [&](const Tied& a, const Tied& b) {
        if (a.secondKey != b.secondKey) return a.secondKey < b.secondKey;
        const auto result = compareRows(order_, rows_, a.slot, b.slot);
        return std::is_eq(result) ? a.place < b.place : std::is_lt(result);
      });
    }
    for (const Tied& row : tied_) {
      rows_.appendRow(row.slot, results_);
      rows_.release(row.slot);
      results_.appendInterval(time, kInfinity);
      results_.flushIfFull(output);
    }
  }

  SortOrder order_;
  TimeFloor floor_;
  Time heartbeat_ = kBeginning;
  RowStore rows_;
  std::vector<Waiting> waiting_;
  std::uint64_t seen_ = 0;
  std::vector<Tied> tied_;
  ResultRows results_;
};

/// Sorts at the end of input. Whenever its rows pass a share of the memory limit, they go to disk as a sorted run.
class SortAtEnd final : public Operator {
 public:
  SortAtEnd(SortOrder order, bool startsAtKey, const Schema& schema, const ColumnSet& kept)
      : order_(std::move(order)), startsAtKey_(startsAtKey), held_(schema, kept), merged_(schema, kept) {}

  void process(const Input& input, Output& output) override {
    const Batch& batch = input.batch();
    held_.appendRange(batch, 0, batch.size());
    if (output.memoryLimit() != 0 && heldBytes() > output.memoryLimit() / kSharesOfLimit) spill();
    if (!input.finished()) return;
    if (runs_.empty()) return takeSorted(output.batchRows(), [&](Batch piece) { send(std::move(piece), output); });
    spill();
    runs_.merge(order_, [&](const Batch& piece, std::size_t row) {
      merged_.appendRange(piece, row, row + 1);
      if (merged_.size() >= output.batchRows()) send(merged_.take(), output);
    });
    send(merged_.take(), output);
  }

  Time heartbeat(Time inputHeartbeat) const override { return inputHeartbeat == kInfinity ? kInfinity : kBeginning; }

  void persist(Archive& archive) override {
    archive(runs_);
    if (archive.measuring()) return archive.addUnsaved(heldBytes());
    Batch rows = held_.take();
    archive(rows);
    held_.appendRange(rows, 0, rows.size());
  }

 private:
  static constexpr std::size_t kSharesOfLimit = 8;
  static constexpr std::size_t kPiecesOfRun = 128;
  static constexpr std::size_t kSmallestPiece = 64;

  std::size_t heldBytes() {
    std::size_t bytes = held_.size() * (held_.kept().size() + 2) * sizeof(Time);
    for (const std::size_t column : held_.kept()) bytes += held_.column(column).chars.size();
    return bytes;
  }

  void spill() {
    if (held_.size() == 0) return;
    runs_.beginRun();
    takeSorted(std::max(held_.size() / kPiecesOfRun, kSmallestPiece),
               [&](Batch piece) { runs_.write(std::move(piece)); });
  }

  void takeSorted(std::size_t rowsOfPiece, const std::function<void(Batch)>& take) {
    Batch rows = held_.take();
    rows.ends = nullptr;
    const Selection sorted = sortedRows(order_, rows);
    for (std::size_t first = 0; first < sorted.size(); first += rowsOfPiece)
      take(rows.gather(std::span(sorted).subspan(first, std::min(rowsOfPiece, sorted.size() - first))));
  }

  void send(Batch piece, Output& output) const {
    if (piece.empty()) return;
    Column starts(Type::Timestamp);
    starts.words.resize(piece.size(), kBeginning);
    for (std::size_t row = 0; startsAtKey_ && row < piece.size(); ++row) {
      starts.words[row] = std::min(piece.column(order_[0].column).integer(row), kLastInstant);
    }
    output.emit({std::move(piece.columns), share(std::move(starts)), nullptr});
  }

  SortOrder order_;
  bool startsAtKey_;
  BatchBuilder held_;
  SortedRuns runs_;
  BatchBuilder merged_;
};

PlanNode asSort(PlanNode node, const SortOrder& order, bool startsAtKey) {
  const Stream& input = node.inputs[0];
  const std::optional<ColumnTime> time = order[0].descending ? std::nullopt : timeOf(input, order[0].column);
  node.outputs[0].ends = {};
  node.outputs[0].isTable = !time && !startsAtKey;
  node.endHandling = EndHandling::Consumes;
  node.copiesColumnsOf(0);
  node.readsColumns(0, columnsOf(order));
  if (!node.outputs[0].isTable) node.times = restartedAt(input, order[0].column);
  node.timing = share(Timing{.waits = Timing::Waits::ForInstant, .lag = time ? std::max<Duration>(time->lag, 0) : 0});
  node.growsWithoutBound = !time && !input.info.isTable;
  node.growthHint = time ? "rows wait here until time has passed their first sort key"
                         : "its order does not begin with a rising time, so it keeps every row until the end of input";
  node.makeOperator = [order, time, startsAtKey,
                       schema = input.info.schema](const ColumnUse& use) -> std::unique_ptr<Operator> {
    if (time) return std::make_unique<SortInTime>(order, *time, schema, use);
    return std::make_unique<SortAtEnd>(order, startsAtKey, schema, use.inputs[0]);
  };
  return node;
}

Stream sortWithin(const PlanNode& whole, const Stream& input, const SortOrder& order, bool startsAtKey) {
  const std::optional<ColumnTime> time = timeOf(input, order[0].column);
  if (order.size() == 1 && !order[0].descending && time && time->clock) return restarted(whole, input, order[0].column);
  PlanNode node = partOf(whole, "SORT", input);
  node.identity = startsAtKey ? "start at" : "by";
  for (const SortKey& key : order) {
    node.identity += fmt::format(" {} {} {}", key.column, key.descending, key.nullsFirst);
    node.detail +=
        (node.detail.empty() ? "" : ", ") + input.info.schema[key.column].name + (key.descending ? " DESC" : "");
  }
  return Stream::of(asSort(std::move(node), order, startsAtKey));
}

}  // namespace

Stream sortedBy(const PlanNode& whole, const Stream& input, const SortOrder& order) {
  return sortWithin(whole, input, order, false);
}

Stream inTimeOrder(const PlanNode& whole, const Stream& input, std::size_t column) {
  const SortOrder order{{column, Type::Timestamp}};
  if (timeOf(input, column)) return sortWithin(whole, input, order, true);
  const ExpressionPtr time = columnOf(input.info.schema, column);
  const ExpressionPtr hasTime = bindOperator({.name = "=", .arguments = {time, time}, .places = {{}, {}}});
  return sortWithin(whole, Stream::of(asSelection(partOf(whole, "SELECT", input), hasTime)), order, true);
}

OperatorSpec sortSpec() {
  return {.name = "SORT",
          .help =
              "The rows in order, ties as they came. If the first key is a rising time, a row leaves once time has "
              "passed it. Otherwise all leave as a table at the end of input, and wait on disk past the memory limit.",
          .example = "hottest = SORT({by=[['temp', 'desc'], 'ts']}, plant)",
          .parameters = {{"by", "list", kSortOrderHelp, true}},
          .bind = [](const Call& call) {
            const SortOrder order = sortOrderOf(call, "by");
            if (order.empty()) call.get("by").fail("name at least one column");
            return asSort(call.node(), order, false);
          }};
}

}  // namespace nostos
