#include <algorithm>

#include "operators/relational/relational.h"
#include "operators/state/chains.h"
#include "operators/state/key_table.h"
#include "operators/state/result_rows.h"

namespace nostos {
namespace {

class EachSession final : public Operator {
 public:
  EachSession(Duration gap, std::vector<std::size_t> partition, const Schema& input, const Schema& output,
              const ColumnSet& used)
      : gap_(gap),
        partition_(std::move(partition)),
        width_(input.size()),
        used_(used),
        table_(input, partition_),
        rows_(input, used),
        results_(output, used) {}

  void process(const Input& input, Output& output) override {
    const Batch& batch = input.batch();
    keys_.assign(batch, partition_);
    for (std::size_t row = 0; row < batch.size(); ++row) {
      endThrough(batch.start(row), output);
      const KeyId key = table_.insert(keys_, row);
      Session& session = entryFor(sessions_, key);
      if (session.rows.empty()) {
        session.start = batch.start(row);
      } else {
        sessionLinks_.remove(byEnd_, key);
      }
      sessionLinks_.append(byEnd_, key);
      session.end = std::min(shifted(batch.start(row), gap_), kLastInstant);
      rowLinks_.append(session.rows, rows_.add(batch, row));
    }
    endThrough(input.heartbeat, output);
    results_.flush(output);
  }

  void persist(Archive& archive) override { archive(table_, sessions_, sessionLinks_, byEnd_, rows_, rowLinks_); }

 private:
  struct Session {
    Time start = 0;
    Time end = 0;
    Chain rows;
  };

  void endThrough(Time time, Output& output) {
    while (!byEnd_.empty() && sessions_[byEnd_.first].end <= time) {
      const KeyId key = byEnd_.first;
      const Session session = std::exchange(sessions_[key], {});
      for (Slot slot = session.rows.first; slot != kNoSlot; slot = rowLinks_.next(slot)) {
        rows_.appendRow(slot, results_);
        rows_.release(slot);
        if (used_[width_]) results_.column(width_).appendInteger(session.start);
        if (used_[width_ + 1]) results_.column(width_ + 1).appendInteger(session.end);
        results_.appendInterval(session.end, kInfinity);
        results_.flushIfFull(output);
      }
      sessionLinks_.remove(byEnd_, key);
      table_.erase(key);
    }
  }

  Duration gap_;
  std::vector<std::size_t> partition_;
  std::size_t width_;
  ColumnSet used_;
  Keys keys_;
  KeyTable table_;
  std::vector<Session> sessions_;
  /// A row moves its session to the back, which keeps them in the order of their ends.
  Chains sessionLinks_;
  Chain byEnd_;
  RowStore rows_;
  Chains rowLinks_;
  ResultRows results_;
};

PlanNode bindEachSession(const Call& call) {
  const std::size_t time = findColumn(call.input().schema, call.get("time"));
  if (call.input().schema[time].type != Type::Timestamp) call.get("time").fail("expected a Timestamp column");
  const Literal& names = call.get("attributes");
  if (names.items.size() != 2) names.fail("expected two names, for the session's start and end");
  const Duration gap = call.positiveDuration("threshold");
  const std::vector<std::size_t> partition = call.columns("partition");
  PlanNode node = endlessNode(call, {inTimeOrder(call.node(), call.inputs[0], time)});
  node.copiesColumnsOf(0);
  node.keyedBy(partition);
  for (const Literal& name : names.items) {
    node.outputs[0].schema.push_back({name.asName(), Type::Timestamp});
    node.lineage->emplace_back();
  }
  node.times.resize(node.lineage->size());
  node.times.back() = startItself();
  node.timing = share(Timing{.deadline = gap});
  node.growthHint = "it keeps the rows of each open session, so use a shorter gap";
  node.makeOperator = [gap, partition, input = call.input().schema,
                       output = node.outputs[0].schema](const ColumnUse& use) {
    return std::make_unique<EachSession>(gap, partition, input, output, use.outputs[0]);
  };
  return node;
}

}  // namespace

OperatorSpec eachSessionSpec() {
  return {.name = "EACHSESSION",
          .help =
              "When a session ends, its rows with its start and end appended. Unlike in SESSIONWINDOW, a long session "
              "holds no other back.",
          .example =
              "visits = EACHSESSION({time='ts', threshold='5min', partition=['machine'], attributes=['from', "
              "'until']}, plant)",
          .parameters = {{"time", "column", "The rows' time.", true},
                         {"threshold", "duration", "A gap of this length ends a session.", true},
                         {"partition", "columns", "Each partition has its own sessions."},
                         {"attributes", "names", "The two new columns' names.", true}},
          .bind = bindEachSession};
}

}  // namespace nostos
