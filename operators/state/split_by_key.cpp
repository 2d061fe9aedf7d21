#include "operators/state/split_by_key.h"

#include <algorithm>
#include <mutex>

#include "nostos/evaluator.h"
#include "operators/expressions/expression.h"
#include "operators/state/rejoin.h"
#include "operators/state/sortable_word.h"
#include "runtime/parallel.h"

namespace nostos {
namespace {

constexpr std::size_t kMostParts = 16;
constexpr std::size_t kManyKeys = 2048;
constexpr std::size_t kWorthThreads = 512;
constexpr std::size_t kRowsToHash = 2048;

/// Saved state depends on it, so it cannot be a library's unspecified hash.
void mixInto(std::span<std::uint64_t> hashes, const Column& column, std::size_t firstRow) {
  constexpr std::uint64_t kMultiplier = 0xD6E8FEB86659FD93U;
  std::size_t row = firstRow;
  for (std::uint64_t& hash : hashes) {
    std::uint64_t word = 0;
    if (column.type == Type::String && !column.isNull(row)) {
      for (const char byte : column.text(row)) word = word * 31 + static_cast<unsigned char>(byte);
    } else if (!column.isNull(row)) {
      word = sortableWord(column, row);
    }
    hash = (std::rotl(hash, 23) ^ word ^ (word >> 32U)) * kMultiplier;
    ++row;
  }
}

/// One part, with what it gives during a call.
struct alignas(kPartAlignment) Part final : Output {
  void emit(Batch batch, std::size_t /*port*/) override { rows.add(std::move(batch)); }
  void close(Time token, Time end) override { rows.closes.push_back({token, end}); }
  void countFailures(std::size_t values) override { failures += values; }
  void countLate(std::size_t /*rows*/) override {}
  void checkMemory(std::size_t bytes) override { checkWhole(bytes); }
  std::size_t batchRows() const override { return std::size_t{1} << 30U; }
  std::int64_t now() const override { return 0; }

  bool isPaused() const { return pausing != nullptr && pausing->isPaused(); }

  std::unique_ptr<Operator> op;
  const PausingPart* pausing = nullptr;
  std::vector<Batch> batches;
  std::function<void(std::size_t)> checkWhole;
  std::vector<Selection> selections;
  std::vector<RowRun> runs;
  PartRows rows;
  std::size_t failures = 0;
};

class SplitByKey final : public Operator {
 public:
  explicit SplitByKey(KeySplit split)
      : split_(std::move(split)), partOfRow_(split_.keys.size()), whole_(split_.make(false)) {
    for (const std::vector<ExpressionPtr>& keys : split_.keys) evaluators_.emplace_back(keys.begin(), keys.end());
  }

  void process(const Input& input, Output& output) override {
    if (count_ == 0 && !input.runs.empty()) {
      makeParts(parallelism() >= split_.fewestThreads && hasManyKeys(input) ? std::min(parallelism(), kMostParts) : 1);
    }
    if (whole_) return whole_->process(input, output);

    std::size_t rows = 0;
    for (std::size_t port = 0; port < partOfRow_.size(); ++port) rows += assignParts(port, input.batch(port));
    std::mutex memoryMutex;
    const auto work = [&](std::size_t index) {
      parts_[index].checkWhole = [&](std::size_t bytes) {
        const std::scoped_lock lock(memoryMutex);
        output.checkMemory(bytes * count_);
      };
      divide(index, input);
      runPart(index, input);
    };
    if (rows >= kWorthThreads || input.finished()) {
      inParallel(count_, work);
    } else {
      for (std::size_t index = 0; index < count_; ++index) work(index);
    }
    position_ += static_cast<std::int64_t>(rows);

    std::vector<PartRows*> results;
    results.reserve(count_);
    for (Part& part : parts_) results.push_back(&part.rows);
    while (true) {
      for (Part& part : parts_) part.rows.isComplete = !part.isPaused();
      rejoin(results, !split_.orderColumns, output);
      if (std::ranges::none_of(parts_, &Part::isPaused)) break;
      inParallel(count_, [&](std::size_t index) {
        if (parts_[index].isPaused() && parts_[index].rows.empty()) runPart(index, input);
      });
    }
    for (Part& part : parts_) {
      output.countFailures(std::exchange(part.failures, 0));
      part.batches.clear();
    }
  }

  Time heartbeat(Time inputHeartbeat) const override {
    Time least = whole_ ? whole_->heartbeat(inputHeartbeat) : kInfinity;
    for (const Part& part : parts_) least = std::min(least, part.op->heartbeat(inputHeartbeat));
    return least;
  }

  /// The number of parts is saved too, so a run can resume on any number of threads.
  void persist(Archive& archive) override {
    std::size_t count = count_;
    archive(count, position_);
    if (archive.loading()) makeParts(std::min(count, kMostParts));
    if (whole_) whole_->persist(archive);
    for (Part& part : parts_) part.op->persist(archive);
  }

 private:
  void makeParts(std::size_t count) {
    count_ = count;
    if (count < 2) return;
    whole_.reset();
    parts_ = std::vector<Part>(count);
    for (Part& part : parts_) {
      part.op = split_.make(true);
      part.pausing = dynamic_cast<const PausingPart*>(part.op.get());
    }
  }

  const Buffer<std::uint64_t>& hashesOf(std::size_t port, const Batch& batch) {
    hashes_.clear();
    hashes_.resize(batch.size(), 0);
    if (batch.empty()) return hashes_;
    std::vector<ColumnPtr> keys;
    for (Evaluator& key : evaluators_[port]) keys.push_back(key.evaluate(batch));
    const std::size_t pieces = std::clamp<std::size_t>(batch.size() / kRowsToHash, 1, parallelism());
    inParallel(pieces, [&](std::size_t piece) {
      const std::size_t begin = batch.size() * piece / pieces;
      const std::size_t end = batch.size() * (piece + 1) / pieces;
      for (const ColumnPtr& key : keys) mixInto({hashes_.data() + begin, end - begin}, *key, begin);
    });
    return hashes_;
  }

  bool hasManyKeys(const Input& input) {
    std::vector<std::uint64_t> all;
    for (std::size_t port = 0; port < evaluators_.size(); ++port)
      std::ranges::copy(hashesOf(port, input.batch(port)), std::back_inserter(all));
    std::ranges::sort(all);
    return all.size() - std::ranges::unique(all).size() >= kManyKeys;
  }

  std::size_t assignParts(std::size_t port, const Batch& batch) {
    partOfRow_[port].resize(batch.size());
    std::ranges::transform(hashesOf(port, batch), partOfRow_[port].begin(),
                           [count = count_](std::uint64_t hash) { return (hash >> 32U) * count >> 32U; });
    return batch.size();
  }

  Time ownToken(Time end, std::size_t index) const {
    return split_.makesTokens && isOpen(end)
               ? kFirstToken + (end - kFirstToken) * static_cast<Time>(count_) + static_cast<Time>(index)
               : end;
  }

  /// Gives a part its own rows of the input.
  void divide(std::size_t index, const Input& input) {
    Part& part = parts_[index];
    const std::size_t ports = partOfRow_.size();
    const bool byCause = !split_.orderColumns;
    std::vector<Column> positions(ports);
    part.selections.resize(ports);
    for (std::size_t port = 0; port < ports; ++port) {
      part.selections[port].resize(input.batch(port).size() + 1);
      positions[port].words.resize(input.batch(port).size() + 1);
    }
    std::vector<std::uint32_t> taken(ports);
    part.runs.clear();
    std::int64_t position = position_;
    for (const RowRun& run : input.runs) {
      const std::uint8_t* parts = partOfRow_[run.port].data();
      std::uint32_t* selected = part.selections[run.port].data();
      std::int64_t* places = positions[run.port].words.data();
      const std::uint32_t before = taken[run.port];
      std::uint32_t count = before;
      // Writing every row and counting only our own needs no branch.
      for (std::uint32_t row = run.begin; row < run.end; ++row) {
        selected[count] = row;
        places[count] = position++;
        count += parts[row] == index ? 1 : 0;
      }
      taken[run.port] = count;
      if (count > before) part.runs.push_back({run.port, before, count});
    }
    std::vector<Batch>& batches = part.batches;
    batches.resize(ports);
    for (std::size_t port = 0; port < ports; ++port) {
      batches[port] = input.batch(port).gather({part.selections[port].data(), taken[port]});
      positions[port].truncate(taken[port]);
      if (byCause) batches[port].columns.push_back(share(std::move(positions[port])));
    }
  }

  void runPart(std::size_t index, const Input& input) {
    Part& part = parts_[index];
    Input own = input;
    own.batches = part.batches;
    own.runs = part.runs;
    part.op->process(own, part);

    for (Close& close : part.rows.closes) close.token = ownToken(close.token, index);
    Batch& rows = part.rows.finish(split_.orderColumns);
    if (!split_.makesTokens || !rows.ends || std::ranges::none_of(rows.ends->words, isOpen)) return;
    Column ends = *rows.ends;
    for (Time& end : ends.words) end = ownToken(end, index);
    rows.ends = share(std::move(ends));
  }

  KeySplit split_;
  std::vector<std::vector<Evaluator>> evaluators_;
  Buffer<std::uint64_t> hashes_;
  std::vector<Buffer<std::uint8_t>> partOfRow_;
  /// Zero until the first rows have decided it.
  std::size_t count_ = 0;
  std::unique_ptr<Operator> whole_;
  std::vector<Part> parts_;
  std::int64_t position_ = 0;
};

}  // namespace

std::unique_ptr<Operator> splitByKey(KeySplit split) {
  if (split.keys.empty() || split.keys[0].empty()) return split.make(false);
  return std::make_unique<SplitByKey>(std::move(split));
}

std::vector<ExpressionPtr> columnKeys(const Schema& schema, const std::vector<std::size_t>& columns) {
  std::vector<ExpressionPtr> keys;
  keys.reserve(columns.size());
  for (const std::size_t column : columns) keys.push_back(columnExpression(column, schema[column].type));
  return keys;
}

}  // namespace nostos
