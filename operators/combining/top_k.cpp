#include <absl/container/btree_set.h>

#include "nostos/evaluator.h"
#include "nostos/timing.h"
#include "operators/combining/combining.h"
#include "operators/combining/shown_rows.h"
#include "operators/expressions/expression.h"
#include "operators/state/key_table.h"
#include "operators/state/lifetimes.h"
#include "operators/state/sortable_word.h"

namespace nostos {
namespace {

struct Ranking {
  std::size_t k;
  ExpressionPtr score;
  bool descending;
  std::vector<std::size_t> groupBy;
  /// No row ever ends, so one that falls out of the best never returns.
  bool endless;
};

/// The least is the best.
struct Rank {
  std::uint64_t isNull;
  std::uint64_t score;
  std::uint64_t position;
  Slot slot;
  KeyId group;
  auto operator<=>(const Rank&) const = default;
};

Rank rankOf(const Ranking& ranking, const Column& scores, std::size_t row, std::uint64_t position, KeyId group) {
  const std::uint64_t word = scores.isNull(row) ? 0 : sortableWord(scores, row);
  return {scores.isNull(row) ? 1U : 0U, ranking.descending ? ~word : word, position, kNoSlot, group};
}

/// All rows of a window leave together, so each group keeps only its best, in a heap with the worst on top.
class TumblingTopK final : public Operator {
 public:
  TumblingTopK(const Ranking& ranking, const Schema& schema, const ColumnSet& used)
      : ranking_(ranking),
        score_(ranking.score),
        table_(schema, ranking.groupBy),
        rows_(schema, used),
        results_(schema, used) {}

  void process(const Input& input, Output& output) override {
    const Batch& batch = input.batch();
    const ColumnPtr scores = batch.empty() ? nullptr : score_.evaluate(batch);
    output.countFailures(score_.takeFailures());
    keys_.assign(batch, ranking_.groupBy);
    for (std::size_t row = 0; row < batch.size(); ++row) {
      if (batch.start(row) != start_) report(output);
      start_ = batch.start(row);
      end_ = batch.end(row);
      Rank rank = rankOf(ranking_, *scores, row, added_++, table_.insert(keys_, row));
      std::vector<Rank>& best = entryFor(groups_, rank.group);
      if (best.size() == ranking_.k) {
        if (best.front() < rank) continue;
        rows_.release(best.front().slot);
        std::ranges::pop_heap(best);
        best.pop_back();
      }
      rank.slot = rows_.add(batch, row);
      best.push_back(rank);
      std::ranges::push_heap(best);
    }
    if (start_ < input.heartbeat) report(output);
    results_.flush(output);
  }

  void persist(Archive& archive) override { archive(table_, groups_, rows_, start_, end_, added_); }

 private:
  void report(Output& output) {
    if (table_.size() == 0) return;
    std::vector<Rank> all;
    for (std::vector<Rank>& best : std::span(groups_).first(table_.size())) {
      all.insert(all.end(), best.begin(), best.end());
      best.clear();
    }
    std::ranges::sort(all, {}, &Rank::position);
    for (const Rank& rank : all) {
      rows_.appendRow(rank.slot, results_);
      rows_.release(rank.slot);
      results_.appendInterval(start_, end_);
      results_.flushIfFull(output);
    }
    table_.clear();
  }

  Ranking ranking_;
  Evaluator score_;
  Keys keys_;
  KeyTable table_;
  std::vector<std::vector<Rank>> groups_;
  RowStore rows_;
  Time start_ = kBeginning;
  Time end_ = kBeginning;
  std::uint64_t added_ = 0;
  ResultRows results_;
};

class TopK final : public Operator {
 public:
  TopK(const Ranking& ranking, const Schema& schema, const ColumnSet& used)
      : ranking_(ranking),
        score_(ranking.score),
        table_(schema, ranking.groupBy),
        rows_(schema, used),
        shown_(schema, used) {}

  void process(const Input& input, Output& output) override {
    const Batch& batch = input.batch();
    const ColumnPtr scores = batch.empty() ? nullptr : score_.evaluate(batch);
    output.countFailures(score_.takeFailures());
    keys_.assign(batch, ranking_.groupBy);
    walk_.run(
        input,
        [&](std::size_t /*port*/, std::size_t row, Lifetimes& lifetimes) {
          Rank rank = rankOf(ranking_, *scores, row, added_++, table_.insert(keys_, row));
          rank.slot = rows_.add(batch, row);
          enter(rank);
          lifetimes.add(rank.slot, batch.end(row));
        },
        [&](Lifetimes::Handle slot) { leave(ranks_[slot]); },
        [&](Time instant) {
          shown_.settle(instant, rows_, output);
          for (const Slot slot : left_) rows_.release(slot);
          left_.clear();
        });
    shown_.flush(output);
  }

  void persist(Archive& archive) override { archive(table_, groups_, rows_, ranks_, left_, added_, walk_, shown_); }

 private:
  struct Group {
    absl::btree_set<Rank> best;
    absl::btree_set<Rank> rest;
    void persist(Archive& archive) { archive(best, rest); }
  };

  void enter(const Rank& rank) {
    Group& group = entryFor(groups_, rank.group);
    entryFor(ranks_, rank.slot) = rank;
    shown_.add(rank.slot);
    Rank worst = rank;
    const bool hasRoom = static_cast<std::size_t>(group.best.size()) < ranking_.k;
    if (hasRoom || rank < *group.best.rbegin()) {
      group.best.insert(rank);
      shown_.show(rank.slot, true);
      if (hasRoom) return;
      worst = *group.best.rbegin();
      group.best.erase(worst);
      shown_.show(worst.slot, false);
    }
    if (ranking_.endless) {
      left_.push_back(worst.slot);
    } else {
      group.rest.insert(worst);
    }
  }

  void leave(const Rank& rank) {
    Group& group = groups_[rank.group];
    left_.push_back(rank.slot);
    if (group.rest.erase(rank) > 0) return;
    group.best.erase(rank);
    shown_.show(rank.slot, false);
    if (!group.rest.empty()) {
      shown_.show(group.rest.begin()->slot, true);
      group.best.insert(*group.rest.begin());
      group.rest.erase(group.rest.begin());
    }
    if (group.best.empty()) table_.erase(rank.group);
  }

  Ranking ranking_;
  Evaluator score_;
  Keys keys_;
  KeyTable table_;
  std::vector<Group> groups_;
  RowStore rows_;
  std::vector<Rank> ranks_;
  /// Slots that are free once this instant is settled.
  std::vector<Slot> left_;
  std::uint64_t added_ = 0;
  SnapshotWalk walk_;
  ShownRows shown_;
};

PlanNode bindTopK(const Call& call) {
  const Schema& schema = call.input().schema;
  const Ranking ranking{static_cast<std::size_t>(call.positiveInteger("k")),
                        call.expression(call.get("scoringFunction"), schema), call.flag("descending", true),
                        call.columns("group_by"), call.input().ends.endless()};
  if (ranking.score->type == Type::String) call.get("scoringFunction").fail("a score must be a number, not a String");
  PlanNode node = call.node();
  node.outputs[0].ends = {EndShape::Order::Any, true};
  node.outputs[0].isTable = call.input().isTable && ranking.endless;
  node.timing = share(Timing{.waits = Timing::Waits::ForInstant});
  node.endHandling = EndHandling::Consumes;
  node.copiesColumnsOf(0);
  node.keyedBy(ranking.groupBy);
  node.readsColumns(0, columnsOf(*ranking.score));
  node.growthHint = "it keeps every valid row, so use a shorter window";
  node.makeOperator = [ranking, schema](const ColumnUse& use) {
    return std::make_unique<TopK>(ranking, schema, use.outputs[0]);
  };
  if (call.input().ends.order == EndShape::Order::Tumbling && !call.input().ends.open) {
    node.form = "tumbling";
    node.growthHint = "use fewer groups or a smaller k";
    node.earlierForms[""] = std::exchange(node.makeOperator, [ranking, schema](const ColumnUse& use) {
      return std::make_unique<TumblingTopK>(ranking, schema, use.outputs[0]);
    });
  }
  return node;
}

}  // namespace

OperatorSpec topKSpec() {
  return {.name = "TOPK",
          .help = "Each snapshot's k best rows. Earlier rows win ties, and a null score ranks last.",
          .example = "hottest = TOPK({k=3, scoringFunction='temp'}, TIMEWINDOW({size=[1, 'HOURS']}, plant))",
          .parameters = {{"k", "integer", "How many rows.", true},
                         {"scoringFunction", "expression", "A row's score.", true},
                         {"descending", "Boolean", "Whether the greatest score is best. True by default."},
                         {"group_by", "columns", "The best of each group."}},
          .bind = bindTopK};
}

}  // namespace nostos
