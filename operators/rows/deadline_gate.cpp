#include "operators/rows/deadline_gate.h"

#include <algorithm>
#include <deque>

#include "operators/rows/building_blocks.h"

namespace nostos {
namespace {

class DeadlineGate final : public Operator {
 public:
  void process(const Input& input, Output& output) override {
    if (!input.batch().empty()) held_.push_back(input.batch());
    while (!held_.empty() && held_.front().start(0) <= input.sourceTime) {
      Batch& batch = held_.front();
      const std::size_t reached =
          std::ranges::upper_bound(batch.starts->words, input.sourceTime) - batch.starts->words.begin();
      output.emit(batch.slice(0, reached));
      batch = batch.slice(reached, batch.size());
      if (batch.empty()) held_.pop_front();
    }
    if (input.finished()) held_.clear();
  }

  Time heartbeat(Time inputHeartbeat) const override { return held_.empty() ? inputHeartbeat : held_.front().start(0); }

  void persist(Archive& archive) override { archive(held_); }

 private:
  std::deque<Batch> held_;
};

}  // namespace

PlanNode dropDeadlinesPastInput(const Stream& deadlines) {
  PlanNode node = partOf(*deadlines.node, "DEADLINE", deadlines);
  node.readsSourceTime = true;
  node.copiesColumnsOf(0);
  node.makeOperator = [](const ColumnUse& /*use*/) { return std::make_unique<DeadlineGate>(); };
  return node;
}

}  // namespace nostos
