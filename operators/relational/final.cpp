#include <absl/container/flat_hash_map.h>
#include <absl/container/inlined_vector.h>

#include <algorithm>

#include "operators/relational/relational.h"
#include "operators/state/chains.h"
#include "operators/state/result_rows.h"

namespace nostos {
namespace {

class Final final : public Operator {
 public:
  Final(const Schema& schema, const ColumnSet& kept) : rows_(schema, kept), results_(schema, kept) {}

  void process(const Input& input, Output& output) override {
    for (const Close& close : input.closes) {
      const auto revised = close.end == kInfinity ? open_.end() : open_.find(close.token);
      if (revised == open_.end()) continue;
      for (const Slot slot : revised->second) {
        links_.remove(standing_, slot);
        rows_.release(slot);
      }
      open_.erase(revised);
    }
    const Batch& batch = input.batch();
    for (std::size_t row = 0; row < batch.size(); ++row) {
      if (batch.end(row) < kFirstToken) continue;
      const Slot slot = rows_.add(batch, row);
      links_.append(standing_, slot);
      if (isOpen(batch.end(row))) open_[batch.end(row)].push_back(slot);
    }
    if (!input.finished()) return;
    for (Slot slot = std::exchange(standing_, {}).first; slot != kNoSlot; slot = links_.next(slot)) {
      rows_.appendRow(slot, results_);
      results_.appendInterval(kBeginning, kInfinity);
      results_.flushIfFull(output);
    }
    results_.flush(output);
  }

  Time heartbeat(Time inputHeartbeat) const override { return inputHeartbeat == kInfinity ? kInfinity : kBeginning; }
  void persist(Archive& archive) override { archive(rows_, links_, standing_, open_); }

 private:
  RowStore rows_;
  Chains links_;
  Chain standing_;
  absl::flat_hash_map<Time, absl::InlinedVector<Slot, 1>> open_;
  ResultRows results_;
};

PlanNode bindFinal(const Call& call) {
  PlanNode node = endlessNode(call, call.inputs);
  node.outputs[0].isTable = true;
  node.copiesColumnsOf(0);
  node.timing = share(Timing{.waits = Timing::Waits::ForEnd});
  node.growsWithoutBound = !call.input().isTable;
  node.growthHint = "later input may revise any of its rows, so they stay until the end of input";
  node.makeOperator = [schema = call.input().schema](const ColumnUse& use) {
    return std::make_unique<Final>(schema, use.outputs[0]);
  };
  return node;
}

}  // namespace

OperatorSpec finalSpec() {
  return {.name = "FINAL",
          .help = "At the end of input, the rows that never ended, as a table: the last word of a running result.",
          .example = "peak = FINAL(AGGREGATE({aggregations=[['MAX', 'temp', 'peak']]}, plant))",
          .bind = bindFinal};
}

}  // namespace nostos
