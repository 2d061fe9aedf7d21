// The commonest window functions read only earlier rows, and need no store of rows: LAG of a number keeps a ring of
// words for each partition, and a frame that ends at the current row is a queue in each accumulator.
#include <algorithm>
#include <deque>

#include "operators/relational/over_plan.h"
#include "operators/state/exchange.h"
#include "operators/windows/whole_instants.h"

namespace nostos {
namespace {

using FunctionKind = WindowFunction::Kind;

constexpr std::int64_t kLongestRing = 16;
constexpr std::size_t kKeysAhead = 12;

/// What the two forms share: the partitions' keys, the functions' arguments, and the result rows.
class alignas(kPartAlignment) OverEarlierRows : public Operator {
 protected:
  OverEarlierRows(const OverPlan& plan, bool asPart)
      : plan_(plan),
        table_(plan.input, plan.partition),
        asPart_(asPart),
        evaluators_(plan.arguments.begin(), plan.arguments.end()) {
    for (const WindowFunction& function : plan.functions) results_.emplace_back(function.type);
  }

  void begin(const Batch& batch, Output& output) {
    keys_.assign(batch, plan_.partition);
    arguments_.clear();
    for (Evaluator& evaluator : evaluators_) {
      arguments_.push_back(evaluator.evaluate(batch));
      output.countFailures(evaluator.takeFailures());
    }
  }

  void findPartitions(const Batch& batch) {
    ids_.resize(batch.size());
    table_.insertAll(keys_, 0, batch.size(), ids_.data());
  }

  const Column& argument(std::size_t stored) const { return *arguments_[stored - plan_.input.size()]; }

  void send(const Batch& batch, Output& output) {
    Batch result{batch.columns, batch.starts, nullptr};
    result.columns.resize(plan_.input.size());
    for (Column& column : results_) result.columns.push_back(share(std::exchange(column, Column(column.type))));
    if (asPart_) result.columns.push_back(batch.columns.back());
    arguments_.clear();
    output.emit(std::move(result));
  }

  OverPlan plan_;
  Keys keys_;
  KeyTable table_;
  /// Each row's partition.
  Buffer<KeyId> ids_;
  std::vector<Column> results_;

 private:
  bool asPart_;
  std::vector<Evaluator> evaluators_;
  std::vector<ColumnPtr> arguments_;
};

/// LAG and ROW_NUMBER.
class OverLastValues final : public OverEarlierRows {
 public:
  OverLastValues(const OverPlan& plan, bool asPart) : OverEarlierRows(plan, asPart), rings_(plan.functions.size()) {}

  void process(const Input& input, Output& output) override {
    const Batch& batch = input.batch();
    if (batch.empty()) return;
    begin(batch, output);
    findPartitions(batch);
    for (std::size_t i = 0; i < rings_.size(); ++i) {
      const WindowFunction& function = plan_.functions[i];
      if (function.kind == FunctionKind::RowNumber) {
        count(rings_[i], results_[i]);
      } else {
        shift(function, rings_[i], results_[i]);
      }
    }
    send(batch, output);
  }

  void persist(Archive& archive) override { archive(table_, rings_); }

 private:
  /// For each partition a word of bookkeeping, and then its last values.
  using Rings = std::vector<std::int64_t>;

  void count(Rings& counts, Column& numbers) const {
    growTo(counts, table_.idLimit());
    for (const KeyId id : ids_) numbers.appendInteger(++counts[id]);
  }

  /// The bookkeeping has two bits for each value, the newest lowest: whether there was a row, and whether it was null.
  void shift(const WindowFunction& function, Rings& rings, Column& shifted) const {
    const auto length = static_cast<std::size_t>(-function.offset);
    growTo(rings, table_.idLimit() * (length + 1));
    const Column& values = argument(function.arguments[0]);
    const Column* fallback = function.arguments.size() > 1 ? &argument(function.arguments[1]) : nullptr;
    shifted.words.resize(ids_.size());
    for (std::size_t row = 0; row < ids_.size(); ++row) {
      if (row + kKeysAhead < ids_.size()) __builtin_prefetch(&rings[ids_[row + kKeysAhead] * (length + 1)]);
      std::int64_t* ring = &rings[ids_[row] * (length + 1)];
      const std::int64_t oldest = ring[0] >> (2 * (length - 1));
      const bool takesFallback = (oldest & 1) == 0 && fallback != nullptr;
      shifted.words[row] = takesFallback ? fallback->words[row] : ring[length];
      if (takesFallback ? fallback->isNull(row) : oldest != 1) shifted.setNull(row);
      for (std::size_t age = length; age > 1; --age) ring[age] = ring[age - 1];
      ring[1] = values.words[row];
      ring[0] = (ring[0] * 4 + (values.isNull(row) ? 3 : 1)) & ((std::int64_t{1} << (2 * length)) - 1);
    }
  }

  std::vector<Rings> rings_;
};

/// Aggregates over one frame: the last rows, or the rows of a time before the start. In a RANGE the rows of all
/// partitions leave in the order in which they came, so one list says which are due.
class OverQueuedFrame final : public OverEarlierRows {
 public:
  OverQueuedFrame(const OverPlan& plan, const Schema& input, const ColumnSet& kept, bool asPart)
      : OverEarlierRows(plan, asPart), frame_(plan.functions[0].frame), instants_(input, kept) {
    for (const WindowFunction& function : plan.functions) accumulators_.push_back(function.make()->queued());
  }

  void process(const Input& input, Output& output) override {
    if (frame_.isRange) return instants_.feed(input, [&](const Batch& batch) { take(batch, output); });
    if (!input.batch().empty()) take(input.batch(), output);
  }

  void persist(Archive& archive) override {
    archive(instants_, table_, sizes_, members_, position_);
    for (const std::unique_ptr<Accumulator>& accumulator : accumulators_) accumulator->persist(archive);
  }

 private:
  struct Member {
    Time start;
    std::uint64_t key;
  };

  void take(const Batch& batch, Output& output) {
    begin(batch, output);
    for (Column& column : results_) column.words.reserve(batch.size());
    if (frame_.isRange) {
      takeInstants(batch, output);
    } else {
      findPartitions(batch);
      sizes_.resize(table_.idLimit());
      const auto rows = static_cast<std::uint32_t>(std::min<std::int64_t>(1 - frame_.from, UINT32_MAX));
      steps_.push_back({AggregateStep::Kind::Slide, 0, rows, 0, static_cast<std::uint32_t>(batch.size())});
      runSteps(batch, output);
    }
    position_ += batch.size();
    send(batch, output);
  }

  void takeInstants(const Batch& batch, Output& output) {
    constexpr std::size_t kStepsInCache = 2048;
    for (std::uint32_t row = 0; row < batch.size();) {
      row = takeInstant(batch, row);
      if (steps_.size() >= kStepsInCache || row == batch.size()) runSteps(batch, output);
    }
  }

  /// Returns the next row.
  std::uint32_t takeInstant(const Batch& batch, std::uint32_t first) {
    const Time instant = batch.start(first);
    for (const Time oldest = shifted(instant, frame_.from); !members_.empty() && members_.front().start < oldest;
         members_.pop_front()) {
      const auto key = static_cast<KeyId>(members_.front().key);
      step(AggregateStep::Kind::Expire, key);
      if (--sizes_[key] == 0) table_.erase(key);
    }
    const std::size_t firstAdd = steps_.size();
    std::uint32_t row = first;
    for (; row < batch.size() && batch.start(row) == instant; ++row) {
      const KeyId key = table_.insert(keys_, row);
      ++entryFor(sizes_, key);
      members_.push_back({instant, key});
      step(AggregateStep::Kind::Add, key, row);
    }
    for (std::size_t tie = 0; tie < row - first; ++tie) step(AggregateStep::Kind::Emit, steps_[firstAdd + tie].group);
    return row;
  }

  void step(AggregateStep::Kind kind, KeyId key, std::uint32_t row = 0) { steps_.push_back({kind, key, 0, row, 0}); }

  void runSteps(const Batch& batch, Output& output) {
    const AggregateProgram program{{steps_.data(), steps_.size()}, 0, sizes_.size(), position_, ids_.data()};
    for (std::size_t i = 0; i < accumulators_.size(); ++i) {
      std::vector<const Column*> columns;
      for (const std::size_t stored : plan_.functions[i].arguments) columns.push_back(&argument(stored));
      if (columns.empty()) columns.push_back(batch.starts.get());
      output.countFailures(accumulators_[i]->run(program, columns, results_[i]));
    }
    steps_.clear();
  }

  Frame frame_;
  Buffer<AggregateStep> steps_;

  WholeInstants instants_;
  std::vector<std::unique_ptr<Accumulator>> accumulators_;
  /// For each partition, the rows in its RANGE.
  std::vector<std::int64_t> sizes_;
  std::deque<Member> members_;
  std::uint64_t position_ = 0;
};

}  // namespace

std::unique_ptr<Operator> makeOverEarlierRows(const OverPlan& plan, const ColumnUse& use, bool asPart) {
  const auto isLastValue = [](const WindowFunction& each) {
    return each.kind == FunctionKind::RowNumber ||
           (each.kind == FunctionKind::Shift && !each.skipsNulls && each.type != Type::String && each.offset < 0 &&
            each.offset >= -kLongestRing);
  };
  const auto isQueued = [&](const WindowFunction& each) {
    const Frame& frame = each.frame;
    return each.kind == FunctionKind::Aggregate && frame == plan.functions[0].frame && frame.to == 0 &&
           frame.from <= 0 && frame.from != Frame::kFirst && (!frame.isRange || plan.isOrderedByStart) &&
           each.make()->queued() != nullptr;
  };
  const bool looksBack = plan.mode == OverPlan::Mode::AtOnce || plan.mode == OverPlan::Mode::AfterInstant;
  if (!looksBack || plan.bucket || plan.functions.empty()) return nullptr;
  if (std::ranges::all_of(plan.functions, isLastValue)) return std::make_unique<OverLastValues>(plan, asPart);
  if (!std::ranges::all_of(plan.functions, isQueued)) return nullptr;
  Schema input = plan.input;
  ColumnSet kept = use.inputs[0];
  if (asPart) {
    input.emplace_back();
    kept.push_back(true);
  }
  return std::make_unique<OverQueuedFrame>(plan, input, kept, asPart);
}

}  // namespace nostos
