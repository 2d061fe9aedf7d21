// Where each side's rows leave in the order in which they came, none is ever taken out of an index. A key knows only
// its newest row on each side, and each row the one before it with the same key:
//
//     row       5   6   7   8   9          newest of a: 9     A partner for a is looked for in 9, 7 and 5, and the
//     key       a   b   a   b   a          newest of b: 8     search stops at the first that has left.
//     earlier   2   4   5   6   7
//
// Keys whose rows have all left are swept out whenever the keys have doubled.
#include "operators/combining/join_forms.h"
#include "operators/state/exchange.h"
#include "operators/state/part_sieve.h"
#include "operators/state/result_rows.h"
#include "operators/state/row_queue.h"

namespace nostos {
namespace {

class alignas(kPartAlignment) QueueJoin final : public Operator, public PausingPart, public SiftingPart {
 public:
  QueueJoin(const JoinMaker& join, const ColumnSet& used, bool asPart)
      : condition_(join.condition),
        asPart_(asPart),
        deadlines_(join.plan.bounds),
        test_(condition_),
        sides_{Side(condition_, 0, used), Side(condition_, 1, used)},
        keys_(condition_.keyTypes()),
        results_(join.plan.output, used) {}

  void process(const Input& input, Output& output) override {
    const RunPosition from = pausedAt_.value_or(RunPosition{});
    if (!std::exchange(pausedAt_, std::nullopt)) store(input, output);
    for (std::size_t position = from.run; position < input.runs.size(); ++position) {
      const RowRun& run = input.runs[position];
      for (std::uint32_t row = position == from.run ? std::max(from.row, run.begin) : run.begin; row < run.end;) {
        row = enter(input.batch(run.port), {run.port, row, run.end});
        if (causes_.size() < kPairsAtOnce) continue;
        emitPairs(output);
        if (!asPart_ || results_.size() < kRowsOfPart) continue;
        pausedAt_ = {position, row};
        return flush(output);
      }
    }
    emitPairs(output);
    flush(output);
    for (Side& side : sides_) side.forgetThrough(std::min(input.heartbeat, kMaxTime));
    if (keys_.size() >= 2 * keysAfterSweep_ + kWorthSweeping) sweepKeys();
  }

  bool isPaused() const override { return pausedAt_.has_value(); }

  void siftWith(const Sifting& sifting) override {
    sieve_.reset();
    if (sifting.makeSieve) sieve_.emplace(sifting, false);
    siftedColumns_ = sifting.columns;
  }

  void persist(Archive& archive) override { archive(sides_[0].rows, sides_[1].rows, keys_, newest_, keysAfterSweep_); }

 private:
  static constexpr std::size_t kWorthSweeping = 1024;
  /// For each side, a row's number or else 0.
  using Newest = std::array<std::int64_t, 2>;

  /// After its own columns, each row has its end, the time at which it leaves, and the earlier row of its key.
  struct Side {
    static constexpr std::size_t kAdded = 3;

    Side(const JoinCondition& condition, std::size_t side, const ColumnSet& used)
        : width(condition.schemas[side].size()), keys(condition, side), rows(queueFor(condition, side, used)) {}

    static RowQueue queueFor(const JoinCondition& condition, std::size_t side, const ColumnSet& used) {
      Schema schema = condition.schemas[side];
      ColumnSet kept = condition.withThoseTested(splitColumns(used, condition.schemas[0].size())[side], side);
      schema.resize(schema.size() + kAdded, {"", Type::Long});
      kept.resize(schema.size(), true);
      return {schema, kept};
    }

    Time* ends() { return rows.column(width).words.data(); }
    Time* leaves() { return rows.column(width + 1).words.data(); }
    std::int64_t* earlier() { return rows.column(width + 2).words.data(); }

    void forgetThrough(Time time) {
      const Time* first = leaves() + rows.placeOf(rows.first());
      rows.dropBefore(rows.first() + (std::upper_bound(first, first + (rows.end() - rows.first()), time) - first));
    }

    std::size_t width;
    SideKeys keys;
    RowQueue rows;
    /// Of the input's rows that can match: their keys, the number of the first, and how many have entered.
    Buffer<KeyId> ids;
    std::int64_t firstOfInput = 0;
    std::size_t entered = 0;
  };

  /// The later row of a pair.
  struct Cause {
    Time start;
    std::int64_t position;
  };

  void store(const Input& input, Output& output) {
    deadlines_.begin(input);
    for (std::size_t port = 0; port < sides_.size(); ++port) {
      if (input.batch(port).empty()) continue;
      findKeys(sides_[port], input.batch(port), output);
      append(port, input.batch(port));
    }
    if (newest_.size() < keys_.idLimit()) growTo(newest_, keys_.idLimit());
  }

  void findKeys(Side& side, const Batch& batch, Output& output) {
    side.keys.evaluate(batch, output);
    side.keys.selectMatchable(matchable_);
    side.ids.resize(matchable_.size());
    if (matchable_.size() == batch.size()) return keys_.insertAll(side.keys, 0, batch.size(), side.ids.data());
    std::ranges::transform(matchable_, side.ids.begin(),
                           [&](std::uint32_t row) { return keys_.insert(side.keys, row); });
  }

  void append(std::size_t port, const Batch& batch) {
    Side& side = sides_[port];
    side.firstOfInput = side.rows.end();
    side.entered = 0;
    std::vector<ColumnPtr> columns(side.width + Side::kAdded);
    std::copy_n(batch.columns.begin(), side.width, columns.begin());
    side.rows.append(columns, batch.size(), matchable_);
    Time* ends = side.ends() + side.rows.placeOf(side.firstOfInput);
    Time* leaves = side.leaves() + side.rows.placeOf(side.firstOfInput);
    // A deadline falls where it overflows.
    Time latest = side.firstOfInput > side.rows.first() ? leaves[-1] : kBeginning;
    for (const std::uint32_t row : matchable_) {
      *ends++ = batch.end(row);
      *leaves++ = latest = std::max(latest, std::min(batch.end(row), deadlines_.of(port, row)));
    }
  }

  /// Links and pairs those rows until there are enough pairs. Returns the first row that is left.
  std::uint32_t enter(const Batch& batch, RowRun run) {
    constexpr std::size_t kAhead = 8;
    Side& own = sides_[run.port];
    Side& other = sides_[1 - run.port];
    const Time* leaves = other.leaves();
    const std::int64_t* earlier = other.earlier();
    const std::int64_t oldest = other.rows.first();
    std::uint32_t row = run.begin;
    for (; row < run.end && causes_.size() < kPairsAtOnce; ++row) {
      if (own.keys.unmatchable(row)) continue;
      const std::size_t index = own.entered++;
      if (keys_.isLarge() && index + 2 * kAhead < own.ids.size()) {
        prefetch(newest_, own.ids[index + 2 * kAhead]);
        const std::uint32_t soon = other.rows.placeOf(std::max(newest_[own.ids[index + kAhead]][1 - run.port], oldest));
        __builtin_prefetch(leaves + soon);
        __builtin_prefetch(earlier + soon);
      }
      Newest& newest = newest_[own.ids[index]];
      const std::int64_t number = own.firstOfInput + static_cast<std::int64_t>(index);
      const std::uint32_t place = own.rows.placeOf(number);
      own.earlier()[place] = std::exchange(newest[run.port], number);
      std::int64_t partner = newest[1 - run.port];
      if (partner < oldest) continue;
      const Cause cause{batch.start(row), asPart_ ? batch.columns.back()->integer(row) : 0};
      Selection& partners = pairs_[1 - run.port];
      const std::size_t before = partners.size();
      for (; partner >= oldest && leaves[other.rows.placeOf(partner)] > cause.start;
           partner = earlier[partners.back()]) {
        partners.push_back(other.rows.placeOf(partner));
        pairs_[run.port].push_back(place);
        causes_.push_back(cause);
      }
      std::reverse(partners.begin() + before, partners.end());
    }
    return row;
  }

  void gather(std::size_t column, Column& to) const {
    const InputColumn own = condition_.ownColumn(column);
    to.appendRows(sides_[own.input].rows.column(own.column), pairs_[own.input]);
  }

  Batch pairsForSieve() {
    Column starts(Type::Timestamp);
    for (const Cause& cause : causes_) starts.appendInteger(cause.start);
    Batch rows{std::vector<ColumnPtr>(sides_[0].width + sides_[1].width), share(std::move(starts))};
    for (const std::size_t column : siftedColumns_) {
      Column values(results_.column(column).type);
      gather(column, values);
      rows.columns[column] = share(std::move(values));
    }
    return rows;
  }

  void emitPairs(Output& output) {
    test_.filter(std::bind_front(&QueueJoin::gather, this), output, pairs_[0], pairs_[1], causes_);
    if (causes_.empty()) return;
    if (const Selection* kept = sieve_ ? sieve_->keptOf([this] { return pairsForSieve(); }) : nullptr)
      keepOnly(*kept, pairs_[0], pairs_[1], causes_);
    for (const std::size_t column : results_.kept()) gather(column, results_.column(column));
    const std::array<const Time*, 2> ends{sides_[0].ends(), sides_[1].ends()};
    for (std::size_t pair = 0; pair < causes_.size(); ++pair) {
      results_.appendInterval(causes_[pair].start, std::min(ends[0][pairs_[0][pair]], ends[1][pairs_[1][pair]]));
      if (asPart_) positions_.appendInteger(causes_[pair].position);
    }
    for (Selection& places : pairs_) places.clear();
    causes_.clear();
    results_.flushIfFull(output);
  }

  void flush(Output& output) { results_.flush(output, asPart_ ? share(std::exchange(positions_, Column())) : nullptr); }

  void sweepKeys() {
    for (KeyId key = 0; key < newest_.size(); ++key) {
      Newest& newest = newest_[key];
      if (newest == Newest{} || newest[0] >= sides_[0].rows.first() || newest[1] >= sides_[1].rows.first()) continue;
      newest = {};
      keys_.erase(key);
    }
    // A sweep also walks the ids that a burst has left free.
    keysAfterSweep_ = std::max(keys_.size(), newest_.size() / 4);
  }

  JoinCondition condition_;
  bool asPart_;
  Deadlines deadlines_;
  PairTest test_;
  std::array<Side, 2> sides_;
  KeyTable keys_;
  std::vector<Newest> newest_;
  std::size_t keysAfterSweep_ = 0;

  std::optional<PartSieve> sieve_;
  std::vector<std::size_t> siftedColumns_;
  Selection matchable_;
  std::optional<RunPosition> pausedAt_;
  /// Places in the two queues.
  std::array<Selection, 2> pairs_;
  Buffer<Cause> causes_;
  Column positions_;
  ResultRows results_;
};

bool leavesInOrder(const JoinMaker& join, const Stream& input, std::size_t side) {
  const auto followsStart = [&](const LastChance& chance) {
    const std::optional<ColumnTime> time = timeOf(chance.time, input);
    return time && time->clock;
  };
  return !input.info.isTable && (join.condition.leavesInOrder[side] || input.info.ends.endless()) &&
         std::ranges::all_of(join.plan.bounds.bySide[side], followsStart);
}

}  // namespace

std::optional<PlanNode> joinInQueues(const PlanNode& node) {
  const auto* join = node.makeOperator.target<JoinMaker>();
  if (join == nullptr || join->plan.open || !leavesInOrder(*join, node.inputs[0], 0) ||
      !leavesInOrder(*join, node.inputs[1], 1))
    return std::nullopt;
  PlanNode queued = node;
  queued.earlierForms[std::exchange(queued.form, "queues")] = node.makeOperator;
  queued.makeOperator = [join = *join](const ColumnUse& use) {
    return exchangeByKey({.keys = {join.condition.keys[0], join.condition.keys[1]},
                          .used = use.inputs,
                          .fewestThreads = kThreadsForCheapRows,
                          .make = [join, used = use.outputs[0]](bool asPart) {
                            return std::make_unique<QueueJoin>(join, used, asPart);
                          }});
  };
  return queued;
}

}  // namespace nostos
