#include "nostos/timing.h"
#include "operators/rows/deadline_gate.h"
#include "operators/rows/row_operators.h"
#include "operators/state/chains.h"
#include "operators/state/key_table.h"
#include "operators/state/result_rows.h"

namespace nostos {
namespace {

class Timeout final : public Operator {
 public:
  Timeout(Duration after, std::vector<std::size_t> groupBy, const Schema& schema, const ColumnSet& kept)
      : after_(after),
        groupBy_(std::move(groupBy)),
        table_(schema, groupBy_),
        rows_(schema, kept),
        results_(schema, kept) {}

  void process(const Input& input, Output& output) override {
    const Batch& batch = input.batch();
    keys_.assign(batch, groupBy_);
    for (std::size_t row = 0; row < batch.size(); ++row) {
      fireBefore(batch.start(row), output);
      const KeyId id = table_.insert(keys_, row);
      Group& group = entryFor(groups_, id);
      if (group.alarm != kNoToken) results_.close(std::exchange(group.alarm, kNoToken), batch.start(row), output);
      if (group.lastRow != kNoSlot) stopWaiting(id);
      group.lastRow = rows_.add(batch, row);
      group.deadline = endAfter(batch.start(row), after_);
      links_.append(waiting_, id);
    }
    fireBefore(input.heartbeat, output);
    results_.flush(output);
  }

  void persist(Archive& archive) override { archive(table_, rows_, groups_, links_, waiting_, results_); }

 private:
  struct Group {
    Time deadline = 0;
    Time alarm = kNoToken;
    Slot lastRow = kNoSlot;
  };

  void fireBefore(Time time, Output& output) {
    while (!waiting_.empty() && groups_[waiting_.first].deadline < time) {
      Group& group = groups_[waiting_.first];
      rows_.appendRow(group.lastRow, results_);
      group.alarm = results_.open(group.deadline);
      stopWaiting(waiting_.first);
      results_.flushIfFull(output);
    }
  }

  void stopWaiting(KeyId id) {
    rows_.release(std::exchange(groups_[id].lastRow, kNoSlot));
    links_.remove(waiting_, id);
  }

  Duration after_;
  std::vector<std::size_t> groupBy_;
  Keys keys_;
  KeyTable table_;
  RowStore rows_;
  std::vector<Group> groups_;
  Chains links_;
  /// The groups whose deadline is still to come, earliest first.
  Chain waiting_;
  ResultRows results_;
};

PlanNode bindTimeout(const Call& call) {
  if (call.input().isTable) call.fail("TIMEOUT needs a stream with time, but this input is a table");
  const std::vector<std::size_t> groupBy = call.columns("group_by");
  PlanNode node = call.node();
  node.outputs[0].ends = {EndShape::Order::Ascending, true, groupBy};
  for (Field& field : node.outputs[0].schema) field.isEventTime = false;
  node.endHandling = EndHandling::Consumes;
  node.timing = share(Timing{.waits = Timing::Waits::ForInstant, .deadline = call.positiveDuration("after")});
  node.copiesColumnsOf(0);
  node.keyedBy(groupBy);
  node.growthHint = "it remembers every group, so group by fewer values";
  node.makeOperator = [after = call.positiveDuration("after"), groupBy,
                       schema = call.input().schema](const ColumnUse& use) {
    return std::make_unique<Timeout>(after, groupBy, schema, use.outputs[0]);
  };
  return dropDeadlinesPastInput(Stream::of(std::move(node)));
}

}  // namespace

OperatorSpec timeoutSpec() {
  return {.name = "TIMEOUT",
          .help =
              "Reports silence: a group's last row, valid from `after` past its start until the group's next row, "
              "when none came by then. The end of input is not silence.",
          .example = "silent = TIMEOUT({after=[30, 'SECONDS'], group_by=['machine']}, plant)",
          .parameters = {{"after", "duration", "How long a group may be silent.", true},
                         {"group_by", "columns", "Each group has its own deadline."}},
          .bind = bindTimeout};
}

}  // namespace nostos
