#include <algorithm>
#include <set>

#include "operators/odysseus/odysseus_operators.h"

namespace nostos {
namespace {

class Drain final : public Operator {
 public:
  explicit Drain(Duration unit) : unit_(unit) {}

  void process(const Input& input, Output& output) override {
    for (const Close& close : input.closes) {
      if (close.end != kInfinity && open_.erase(close.token) > 0) output.close(close.token, close.end);
    }
    const Batch& batch = input.batch();
    for (std::size_t row = 0; row < batch.size(); ++row) {
      if (isOpen(batch.end(row))) open_.insert(batch.end(row));
    }
    if (!batch.empty()) {
      drainsAt_ = endAfter(batch.start(batch.size() - 1), unit_);
      output.emit(batch);
    }
    if (!input.finished()) return;
    for (const Time token : std::exchange(open_, {})) output.close(token, drainsAt_);
  }

  /// Whether the open rows end there shows only with the next row, or the end of input.
  Time heartbeat(Time inputHeartbeat) const override {
    return open_.empty() ? inputHeartbeat : std::min(inputHeartbeat, drainsAt_);
  }

  void persist(Archive& archive) override {
    if (archive.measuring()) return archive.addUnsaved(open_.size() * 5 * sizeof(Time));
    std::vector<Time> tokens(open_.begin(), open_.end());
    archive(tokens, drainsAt_);
    open_.insert(tokens.begin(), tokens.end());
  }

 private:
  Duration unit_;
  std::set<Time> open_;
  Time drainsAt_ = kBeginning;
};

PlanNode bindDrain(const Call& call) {
  PlanNode node = call.node();
  if (node.outputs[0].ends.open && call.inputs[0].node->kind != "ELEMENTWINDOW")
    call.fail("DRAIN must stand directly on an ELEMENTWINDOW");
  node.endHandling = EndHandling::Consumes;
  node.copiesColumnsOf(0);
  node.makeOperator = [unit = call.input().unit](const ColumnUse& /*use*/) { return std::make_unique<Drain>(unit); };
  return node;
}

}  // namespace

OperatorSpec drainSpec() {
  return {.name = "DRAIN",
          .help =
              "At the end of input, ends the rows that an ELEMENTWINDOW has left open, one base unit after the last "
              "start. That window's `drainAtDone=true` becomes this.",
          .example = "recent = DRAIN(ELEMENTWINDOW({size=20}, plant))",
          .bind = bindDrain};
}

}  // namespace nostos
