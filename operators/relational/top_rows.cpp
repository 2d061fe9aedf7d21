#include <algorithm>

#include "operators/relational/relational.h"
#include "operators/state/chains.h"
#include "operators/state/exchange.h"
#include "operators/state/key_table.h"
#include "operators/state/result_rows.h"

namespace nostos {
namespace {

/// In the order of the parameter's words.
enum class Ties : std::uint8_t { RowNumber, Rank, DenseRank };

struct TopPlan {
  Schema schema;
  /// Without the column that is the start.
  std::vector<std::size_t> partition;
  SortOrder order;
  std::size_t count;
  Ties ties;
};

/// Partitions leave in the order of their first rows. So in a part of an exchange, that row is the cause of the
/// results.
class TopResults {
 public:
  TopResults(const Schema& schema, const ColumnSet& used, bool asPart) : asPart_(asPart), rows_(schema, used) {}

  void noteRow(KeyId key, const Batch& batch, std::size_t row) {
    if (asPart_ && key == firstRows_.size()) firstRows_.push_back(batch.columns.back()->integer(row));
  }
  void append(KeyId key, const RowStore& store, Slot slot, Time instant, Output& output) {
    store.appendRow(slot, rows_);
    rows_.appendInterval(instant, kInfinity);
    if (asPart_) causes_.appendInteger(firstRows_[key]);
    rows_.flushIfFull(output);
  }
  void forgetKeys() { firstRows_.clear(); }
  void flush(Output& output) { rows_.flush(output, asPart_ ? share(std::exchange(causes_, Column())) : nullptr); }

  void persist(Archive& archive) {
    if (asPart_) archive(firstRows_);
  }

 private:
  bool asPart_;
  std::vector<std::int64_t> firstRows_;
  Column causes_;
  ResultRows rows_;
};

/// All rows of a partition start at one instant. A partition gathers candidates until it has twice as many as it
/// needs, and then drops the worse half. After that nearly every row is turned away by one comparison of words.
class alignas(kPartAlignment) TopRows final : public Operator {
 public:
  TopRows(const TopPlan& plan, const ColumnUse& use, bool asPart)
      : plan_(plan),
        table_(plan.schema, plan.partition),
        rows_(plan.schema, use.inputs[0]),
        results_(plan.schema, use.outputs[0], asPart) {}

  void process(const Input& input, Output& output) override {
    const Batch& batch = input.batch();
    keys_.assign(batch, plan_.partition);
    const SortKey& first = plan_.order[0];
    for (std::size_t row = 0; row < batch.size(); ++row) {
      if (batch.start(row) != instant_) report(output);
      instant_ = batch.start(row);
      const KeyId key = table_.insert(keys_, row);
      results_.noteRow(key, batch, row);
      Group& group = entryFor(groups_, key);
      const std::uint64_t word = first.leadingWord(batch.column(first.column), row);
      if (word > group.worst) continue;
      group.candidates.push_back({word, seen_++, rows_.add(batch, row)});
      if (group.candidates.size() / 2 >= std::max(group.keptLast, plan_.count)) prune(group);
    }
    if (instant_ < input.heartbeat) report(output);
    results_.flush(output);
  }

  void persist(Archive& archive) override { archive(table_, groups_, rows_, instant_, seen_, results_); }

 private:
  struct Candidate {
    std::uint64_t word;
    std::uint64_t position;
    Slot slot;
    std::uint32_t padding = 0;
  };
  struct Group {
    std::uint64_t worst = ~std::uint64_t{0};
    std::size_t keptLast = 0;
    std::vector<Candidate> candidates;

    void persist(Archive& archive) { archive(worst, keptLast, candidates); }
  };

  std::strong_ordering compare(const Candidate& a, const Candidate& b) const {
    return a.word != b.word ? a.word <=> b.word : compareRows(plan_.order, rows_, a.slot, b.slot);
  }

  void prune(Group& group) {
    std::vector<Candidate>& all = group.candidates;
    std::ranges::sort(all, [&](const Candidate& a, const Candidate& b) {
      const auto result = compare(a, b);
      return std::is_eq(result) ? a.position < b.position : std::is_lt(result);
    });
    std::size_t kept = 0;
    std::size_t places = 0;
    for (; kept < all.size(); ++kept) {
      const bool isTie = plan_.ties != Ties::RowNumber && kept > 0 && std::is_eq(compare(all[kept - 1], all[kept]));
      if (!isTie && places >= plan_.count) break;
      if (!isTie || plan_.ties == Ties::Rank) ++places;
    }
    for (const Candidate& dropped : std::span(all).subspan(kept)) rows_.release(dropped.slot);
    all.resize(kept);
    group.keptLast = kept;
    if (places >= plan_.count) group.worst = all.back().word;
  }

  void report(Output& output) {
    if (table_.size() == 0) return;
    for (KeyId key = 0; key < table_.size(); ++key) {
      Group& group = groups_[key];
      prune(group);
      for (const Candidate& best : group.candidates) {
        results_.append(key, rows_, best.slot, instant_, output);
        rows_.release(best.slot);
      }
      group.candidates.clear();
      group = {.candidates = std::move(group.candidates)};
    }
    table_.clear();
    results_.forgetKeys();
  }

  TopPlan plan_;
  Keys keys_;
  KeyTable table_;
  std::vector<Group> groups_;
  RowStore rows_;
  Time instant_ = kBeginning;
  std::uint64_t seen_ = 0;
  TopResults results_;
};

/// For a few places and no ties. Each partition has them side by side and in order, so a row costs one place in memory.
class alignas(kPartAlignment) FewTopRows final : public Operator {
 public:
  static constexpr std::size_t kMostPlaces = 16;

  FewTopRows(const TopPlan& plan, const ColumnUse& use, bool asPart)
      : plan_(plan),
        table_(plan.schema, plan.partition),
        rows_(plan.schema, use.inputs[0]),
        results_(plan.schema, use.outputs[0], asPart) {}

  void process(const Input& input, Output& output) override {
    const Batch& batch = input.batch();
    keys_.assign(batch, plan_.partition);
    const SortKey& first = plan_.order[0];
    for (std::size_t row = 0; row < batch.size(); ++row) {
      if (batch.start(row) != instant_) report(output);
      instant_ = batch.start(row);
      if (table_.isLarge()) lookAhead(row);
      const KeyId key = table_.insert(keys_, row);
      results_.noteRow(key, batch, row);
      const std::size_t end = (key + std::size_t{1}) * plan_.count;
      if (end > places_.size()) growTo(places_, end);
      const std::uint64_t word = first.leadingWord(batch.column(first.column), row);
      if (word <= places_[end - 1].word)
        offer({word, rows_.add(batch, row)}, {&places_[end - plan_.count], plan_.count});
    }
    if (instant_ < input.heartbeat) report(output);
    results_.flush(output);
  }

  void persist(Archive& archive) override { archive(table_, places_, rows_, instant_, results_); }

 private:
  struct Entry {
    std::uint64_t word = ~std::uint64_t{0};
    Slot slot = kNoSlot;
    std::uint32_t padding = 0;
  };

  void lookAhead(std::size_t row) const {
    constexpr std::size_t kAhead = 6;
    const auto lastPlaceOf = [&](std::size_t later) {
      return (table_.guess(keys_, later) + std::size_t{1}) * plan_.count - 1;
    };
    prefetch(places_, lastPlaceOf(row + 2 * kAhead));
    if (const std::size_t soon = lastPlaceOf(row + kAhead); soon < places_.size() && places_[soon].slot != kNoSlot)
      rows_.prefetchRow(places_[soon].slot);
  }

  /// Of two equal rows the earlier stays ahead.
  void offer(Entry entry, std::span<Entry> places) {
    const auto isBeaten = [&](const Entry& other) {
      if (other.slot == kNoSlot || entry.word != other.word) return entry.word <= other.word;
      return std::is_lt(compareRows(plan_.order, rows_, entry.slot, other.slot));
    };
    if (!isBeaten(places.back())) return rows_.release(entry.slot);
    if (places.back().slot != kNoSlot) rows_.release(places.back().slot);
    std::size_t at = places.size() - 1;
    for (; at > 0 && isBeaten(places[at - 1]); --at) places[at] = places[at - 1];
    places[at] = entry;
  }

  void report(Output& output) {
    if (table_.size() == 0) return;
    for (KeyId key = 0; key < table_.size(); ++key) {
      for (Entry& best : std::span(places_).subspan(key * plan_.count, plan_.count)) {
        if (best.slot == kNoSlot) continue;
        results_.append(key, rows_, best.slot, instant_, output);
        rows_.release(std::exchange(best, {}).slot);
      }
    }
    table_.clear();
    results_.forgetKeys();
  }

  TopPlan plan_;
  Keys keys_;
  KeyTable table_;
  std::vector<Entry> places_;
  RowStore rows_;
  Time instant_ = kBeginning;
  TopResults results_;
};

PlanNode bindTopRows(const Call& call) {
  const Literal* ties = call.find("ties");
  TopPlan plan{call.input().schema, call.columns("partition"), sortOrderOf(call, "order_by"),
               static_cast<std::size_t>(call.positiveInteger("count")),
               static_cast<Ties>(ties != nullptr ? ties->asChoice({"row_number", "rank", "dense_rank"}) : 0)};
  if (plan.order.empty()) call.get("order_by").fail("name at least one column");
  const std::optional<std::size_t> bucket = timeAmong(call.inputs[0], plan.partition);
  PlanNode node = endlessNode(call, {bucket ? inTimeOrder(call.node(), call.inputs[0], *bucket)
                                            : restarted(call.node(), call.inputs[0], std::nullopt)});
  node.copiesColumnsOf(0);
  node.keyedBy(plan.partition);
  node.readsColumns(0, columnsOf(plan.order));
  node.times = timesOf(node.inputs[0]);
  node.timing = share(Timing{.waits = Timing::Waits::ForInstant});
  node.growthHint = "it keeps the best rows of each partition; add a time bucket to the partition";
  if (bucket) std::erase(plan.partition, *bucket);
  setSplitForm(node, "", [plan, bucket](const ColumnUse& use) {
    return KeySplit{.keys = {columnKeys(plan.schema, plan.partition)},
                    .used = use.inputs,
                    .makesTokens = false,
                    .fewestThreads = kThreadsForCheapRows,
                    .emptiesAtEachInstant = bucket.has_value(),
                    .make = [plan, use](bool asPart) -> std::unique_ptr<Operator> {
                      if (plan.ties == Ties::RowNumber && plan.count <= FewTopRows::kMostPlaces)
                        return std::make_unique<FewTopRows>(plan, use, asPart);
                      return std::make_unique<TopRows>(plan, use, asPart);
                    }};
  });
  return node;
}

}  // namespace

OperatorSpec topRowsSpec() {
  return {
      .name = "TOPROWS",
      .help =
          "The first rows of each partition in an order, and it keeps no others. They leave when a time bucket "
          "among the partition's columns closes, or else as a table at the end of input.",
      .example = "peaks = TOPROWS({count=3, order_by=[['temp', 'desc']], partition=['machine']}, plant)",
      .parameters = {{"count", "integer", "The last place that is kept.", true},
                     {"order_by", "list", kSortOrderHelp, true},
                     {"partition", "columns", "Each partition has its own places."},
                     {"ties", "word", "How places are counted: 'row_number' (the default), 'rank' or 'dense_rank'."}},
      .bind = bindTopRows};
}

}  // namespace nostos
