#include "operators/state/exchange.h"

#include <algorithm>
#include <array>
#include <atomic>
#include <numeric>

#include "operators/expressions/expression.h"
#include "operators/rows/building_blocks.h"
#include "operators/state/held_rows.h"
#include "operators/state/key_division.h"
#include "operators/state/part_sieve.h"
#include "operators/state/rejoin.h"
#include "runtime/parallel.h"
#include "runtime/staged_operator.h"
#include "runtime/state_gauge.h"

namespace nostos {
namespace {

struct alignas(kPartAlignment) Part {
  std::unique_ptr<Operator> op;
  const PausingPart* pausing = nullptr;
  std::optional<PartSieve> sieve;
  StateGauge gauge;
  std::size_t bytes = 0;
};

/// What the rounds of one exchange share.
struct Parts {
  KeySplit split;
  StageSettings settings{};
  std::vector<Part> each{};
  std::atomic<std::size_t> bytes = 0;
  HeldRows held{};
  /// How many rows have come.
  std::int64_t position = 0;
  /// A sample, by the partitions that the rows would have among the most.
  PartitionCounts rowsSeen{};
};

std::size_t rowsOf(const Input& input) {
  std::size_t rows = 0;
  for (const Batch& batch : input.batches) rows += batch.size();
  return rows;
}

class KeyedRound final : public Round {
 public:
  KeyedRound(Parts& parts, Output& node, bool isReused)
      : parts_(parts),
        node_(node),
        isReused_(isReused),
        division_(parts.split.keys),
        results_(parts.each.size()),
        tasks_(results_.size()) {
    for (std::size_t index = 0; index < results_.size(); ++index)
      results_[index].given.onMemory = [this, index](std::size_t bytes) { noteBytes(parts_.each[index], bytes); };
  }

  void takeRows(const Input& input) {
    batches_.clear();
    for (const Batch& batch : input.batches) batches_.push_back(withOnly(batch, parts_.split.used[batches_.size()]));
    runs_.assign(input.runs.begin(), input.runs.end());
  }

  void place(const Input& input) override {
    closes_.assign(input.closes.begin(), input.closes.end());
    input_ = {{}, {}, closes_, input.heartbeat, input.sourceTime, input.arrival};
    position_ = std::exchange(parts_.position, parts_.position + static_cast<std::int64_t>(rowsOf(input)));
  }

  void divide() override {
    division_->divide({.batches = batches_, .runs = runs_}, tasks_.size(), isByCause());
    for (std::size_t partition = 0; partition < tasks_.size(); ++partition) {
      tasks_[partition].batches.resize(batches_.size());
      for (std::size_t port = 0; port < batches_.size(); ++port)
        tasks_[partition].batches[port] = batches_[port].filter(division_->share(partition).rows[port]);
    }
  }

  bool run(std::size_t partition) override {
    for (std::size_t port = 0; port < batches_.size(); ++port) {
      Batch& batch = tasks_[partition].batches[port];
      parts_.each[partition].gauge.count(batch.size());
      if (batch.empty() || !isByCause()) continue;
      Column positions = std::exchange(division_->share(partition).positions[port], Column());
      for (std::int64_t& position : positions.words) position += position_;
      batch.columns.push_back(share(std::move(positions)));
    }
    return resume(partition);
  }

  void rejoin() override {
    if (!parts_.split.lagsByKey) rejoinGiven();
    // So that the node's own turn, which is serial, has little to free.
    releaseInput();
    sample_ = division_->sample();
    if (!isReused_) division_.reset();
  }

  std::span<const Batch> results() const override { return joined_.batches; }

  Time emit(Output& output) override {
    const auto isPaused = [&] { return !std::ranges::all_of(results_, &PartRows::isComplete); };
    const bool wasPaused = isPaused();
    if (wasPaused) rejoinGiven();
    if (parts_.split.lagsByKey) {
      parts_.held.release(results_, heartbeat());
      joined_ = rejoinInOrder(results_, parts_.split.orderColumns, node_.batchRows());
    }
    for (send(output); isPaused(); send(output)) {
      inParallel(results_.size(), [&](std::size_t partition) {
        if (!results_[partition].isComplete && results_[partition].given.rows.empty()) resume(partition);
      });
      rejoinGiven();
    }
    std::ranges::transform(sample_, parts_.rowsSeen, parts_.rowsSeen.begin(), std::plus());
    if (wasPaused) releaseInput();
    for (PartRows& result : results_) output.countFailures(std::exchange(result.given.failures, 0));
    return heartbeat();
  }

 private:
  struct Task {
    std::vector<Batch> batches;
    Time heartbeat = kBeginning;
  };

  bool isByCause() const { return !parts_.split.orderColumns; }
  Time heartbeat() const { return std::ranges::min_element(tasks_, {}, &Task::heartbeat)->heartbeat; }

  void releaseInput() {
    for (Task& task : tasks_) task.batches.clear();
    batches_.clear();
  }

  void rejoinGiven() {
    const auto isRowForRow = [&](std::size_t partition) {
      const Batch& taken = tasks_[partition].batches[0];
      const Batch& given = results_[partition].given.rows;
      return taken.empty() ? given.empty() : !given.empty() && given.columns.back() == taken.columns.back();
    };
    bool keepsRows = isByCause() && runs_.size() == 1 && batches_.size() == 1;
    for (std::size_t partition = 0; keepsRows && partition < tasks_.size(); ++partition)
      keepsRows = results_[partition].isComplete && results_[partition].sent == 0 && isRowForRow(partition);
    if (!keepsRows) {
      joined_ = rejoinInOrder(results_, parts_.split.orderColumns, node_.batchRows());
      return;
    }
    const std::span<const std::uint8_t> order = division_->partitionOfRow(0);
    joined_ = rejoinRowForRow(results_, order, batches_[0], tasks_[order[0]].batches[0]);
  }

  bool resume(std::size_t partition) {
    Part& part = parts_.each[partition];
    GatheredOutput& given = results_[partition].given;
    Input own = input_;
    own.batches = tasks_[partition].batches;
    own.runs = division_->share(partition).runs;
    part.op->process(own, given);
    tasks_[partition].heartbeat = part.op->heartbeat(own.heartbeat);
    const bool isComplete = part.pausing == nullptr || !part.pausing->isPaused();
    part.gauge.count(given.rows.size() + 1);
    // The last row of a part that has paused tells how far the others may go.
    if (part.sieve) part.sieve->apply(given, isComplete);
    if (parts_.split.makesTokens) renumberTokens(given, partition);
    const std::atomic<std::size_t>* ofRun = parts_.settings.bytesOfRun;
    if (part.gauge.isDue((ofRun != nullptr ? *ofRun : parts_.bytes).load(std::memory_order_relaxed),
                         node_.memoryLimit()))
      noteBytes(part, part.gauge.measure(*part.op));
    return results_[partition].isComplete = isComplete;
  }

  /// So that those of different parts differ.
  void renumberTokens(GatheredOutput& given, std::size_t partition) const {
    const auto renumbered = [step = std::ssize(tasks_), first = kFirstToken + static_cast<Time>(partition)](Time end) {
      return isOpen(end) ? first + (end - kFirstToken) * step : end;
    };
    for (Close& close : given.closes) close.token = renumbered(close.token);
    if (!given.rows.ends || std::ranges::none_of(given.rows.ends->words, isOpen)) return;
    Column ends(Type::Timestamp);
    ends.words.resize(given.rows.size());
    std::ranges::transform(given.rows.ends->words, ends.words.begin(), renumbered);
    given.rows.ends = share(std::move(ends));
  }

  void noteBytes(Part& part, std::size_t bytes) {
    node_.checkMemory((parts_.bytes += bytes - std::exchange(part.bytes, bytes)) + parts_.held.bytes());
  }

  void send(Output& output) {
    Rejoined joined = std::exchange(joined_, {});
    for (const Close& close : joined.closes) output.close(close.token, close.end);
    for (Batch& batch : joined.batches) output.emit(std::move(batch));
  }

  Parts& parts_;
  Output& node_;
  bool isReused_;
  std::vector<Batch> batches_;
  std::vector<RowRun> runs_;
  std::vector<Close> closes_;
  Input input_;
  std::int64_t position_ = 0;
  std::optional<KeyDivision> division_;
  PartitionCounts sample_{};
  std::vector<PartRows> results_;
  std::vector<Task> tasks_;
  Rejoined joined_;
};

class Exchange final : public StagedOperator {
 public:
  explicit Exchange(KeySplit split) : parts_{std::move(split)}, whole_(parts_.split.make(false)) {}

  void expect(const StageSettings& settings) override { parts_.settings = settings; }

  bool isWorthRound(const Input& input, const Output& output) override {
    decide(input);
    return !whole_ && (input.finished() || isWorthThreads(rowsOf(input) + input.closes.size(), output));
  }

  std::unique_ptr<Round> begin(const Input& input, Output& output) override {
    auto round = std::make_unique<KeyedRound>(parts_, output, false);
    round->takeRows(input);
    return round;
  }

  bool beginsAhead(std::size_t /*port*/) const override { return isSplit_ && parts_.split.keys.size() == 1; }

  void siftWith(const Sifting& sifting) override {
    // Rows that are held outlive an edit of the filter.
    if (!parts_.split.lagsByKey) sifting_ = sifting;
    giveSieves();
  }

  void process(const Input& input, Output& output) override {
    decide(input);
    if (const std::size_t wanted = whole_ ? partitionsFromHere(input, output) : 0; wanted > 1)
      return splitWithin(input, output, wanted);
    if (whole_) return whole_->process(input, output);
    // An operator that wraps this one may bring another output each time.
    if (std::exchange(outputOfRound_, &output) != &output) round_.emplace(parts_, output, true);
    round_->takeRows(input);
    round_->place(input);
    round_->divide();
    bool isComplete = true;
    for (std::size_t partition = 0; partition < count_; ++partition) isComplete = round_->run(partition) && isComplete;
    if (isComplete) round_->rejoin();
    heartbeat_ = round_->emit(output);
  }

  Time heartbeat(Time inputHeartbeat) const override { return whole_ ? whole_->heartbeat(inputHeartbeat) : heartbeat_; }

  std::size_t partitions() const override { return count_; }
  double busiestShare() const override {
    const std::uint64_t all = std::reduce(parts_.rowsSeen.begin(), parts_.rowsSeen.end());
    return static_cast<double>(std::ranges::max(parts_.rowsSeen)) / static_cast<double>(all + 1);
  }

  void persist(Archive& archive) override {
    if (!whole_ && archive.measuring()) return archive.addUnsaved(parts_.bytes + parts_.held.bytes());
    std::size_t count = count_;
    archive(count, parts_.position);
    if (archive.loading()) makeParts(std::min(count, kMostPartitions));
    if (whole_) whole_->persist(archive);
    for (Part& part : parts_.each) part.op->persist(archive);
    if (parts_.split.lagsByKey) archive(parts_.held);
  }

 private:
  static bool isWorthThreads(std::size_t rows, const Output& output) {
    return rows >= std::min<std::size_t>(512, output.batchRows());
  }

  void decide(const Input& input) {
    if (count_ == 0 && !input.runs.empty()) makeParts(partitionsFor(input));
  }

  std::size_t partitionsFor(const Input& input) const {
    constexpr std::size_t kManyKeys = 2048;
    constexpr std::size_t kFewestLastingPartitions = 16;
    const KeySplit& split = parts_.split;
    const StageSettings& settings = parts_.settings;
    if (split.fewestThreads == KeySplit::kNever) return 1;
    const std::size_t threads = std::min(settings.threads, kMostPartitions);
    const bool mustSplitNow = settings.isCheckpointed && !split.emptiesAtEachInstant;
    const auto hasManyKeys = [&] { return KeyDivision(split.keys).countKeys(input) >= kManyKeys; };
    if (!mustSplitNow && (threads == 1 || (threads < split.fewestThreads && !hasManyKeys()))) return 1;
    return settings.isCheckpointed ? std::max(threads, kFewestLastingPartitions) : threads;
  }

  /// A burst, or a restart on more threads, may be worth a split that the first rows were not.
  std::size_t partitionsFromHere(const Input& input, const Output& output) {
    constexpr std::size_t kRowsBetweenLooks = std::size_t{1} << 20U;
    if (!parts_.split.emptiesAtEachInstant) return 1;
    const Batch& batch = input.batch();
    rowsUntilLook_ -= std::min(rowsUntilLook_, batch.size());
    if (rowsUntilLook_ > 0 || !isWorthThreads(batch.size(), output) || input.heartbeat <= batch.start(0)) return 1;
    rowsUntilLook_ = kRowsBetweenLooks;
    return partitionsFor(input);
  }

  /// The whole operator ends the batch's first instant, which leaves it empty, and the parts take the rest.
  void splitWithin(const Input& input, Output& output, std::size_t partitions) {
    const Batch& batch = input.batch();
    const std::size_t cut = std::ranges::upper_bound(batch.starts->words, batch.start(0)) - batch.starts->words.begin();
    const auto pass = [&](Operator& taker, std::size_t begin, std::size_t end) {
      const Batch rows = batch.slice(begin, end);
      const RowRun all{0, 0, static_cast<std::uint32_t>(rows.size())};
      const Time heartbeat = end < batch.size() ? batch.start(end) : input.heartbeat;
      taker.process({{&rows, 1}, {&all, rows.empty() ? 0U : 1U}, {}, heartbeat, input.sourceTime, input.arrival},
                    output);
    };
    pass(*whole_, 0, cut);
    makeParts(partitions);
    pass(*this, cut, batch.size());
  }

  void makeParts(std::size_t count) {
    count_ = count;
    if (count < 2) return;
    whole_.reset();
    parts_.each = std::vector<Part>(count);
    for (Part& part : parts_.each) {
      part.op = parts_.split.make(true);
      part.pausing = dynamic_cast<const PausingPart*>(part.op.get());
    }
    giveSieves();
    isSplit_ = true;
  }

  void giveSieves() {
    if (auto* whole = dynamic_cast<SiftingPart*>(whole_.get())) whole->siftWith(sifting_);
    for (Part& part : parts_.each) {
      part.sieve.reset();
      if (auto* own = dynamic_cast<SiftingPart*>(part.op.get())) {
        own->siftWith(sifting_);
      } else if (sifting_.makeSieve) {
        part.sieve.emplace(sifting_, parts_.split.makesTokens);
      }
    }
  }

  Parts parts_;
  /// Zero until the first rows have decided it.
  std::size_t count_ = 0;
  std::unique_ptr<Operator> whole_;
  std::atomic<bool> isSplit_ = false;
  std::size_t rowsUntilLook_ = 0;
  Sifting sifting_;
  /// For `process`, which uses it again and again.
  std::optional<KeyedRound> round_;
  const Output* outputOfRound_ = nullptr;
  Time heartbeat_ = kBeginning;
};

}  // namespace

std::unique_ptr<Operator> exchangeByKey(KeySplit split) {
  if (split.keys.empty() || split.keys[0].empty()) return split.make(false);
  return std::make_unique<Exchange>(std::move(split));
}

void setSplitForm(PlanNode& node, const std::string& wholeForm,
                  const std::function<KeySplit(const ColumnUse&)>& split) {
  node.form = "split " + wholeForm;
  node.makeOperator = [split](const ColumnUse& use) { return exchangeByKey(split(use)); };
  node.earlierForms[wholeForm] = [split](const ColumnUse& use) { return split(use).make(false); };
}

std::vector<ExpressionPtr> columnKeys(const Schema& schema, const std::vector<std::size_t>& columns) {
  std::vector<ExpressionPtr> keys;
  keys.reserve(columns.size());
  for (const std::size_t column : columns) keys.push_back(columnExpression(column, schema[column].type));
  return keys;
}

}  // namespace nostos
