#include <algorithm>

#include "operators/relational/relational.h"

namespace nostos {
namespace {

class Limit final : public Operator {
 public:
  Limit(std::uint64_t first, std::uint64_t end) : first_(first), end_(end) {}

  void process(const Input& input, Output& output) override {
    const std::uint64_t before = std::exchange(seen_, seen_ + input.batch().size());
    output.emit(
        input.batch().slice(std::clamp(first_, before, seen_) - before, std::clamp(end_, before, seen_) - before));
  }

  Time heartbeat(Time inputHeartbeat) const override { return seen_ >= end_ ? kInfinity : inputHeartbeat; }
  void persist(Archive& archive) override { archive(seen_); }

 private:
  std::uint64_t first_;
  std::uint64_t end_;
  std::uint64_t seen_ = 0;
};

PlanNode bindLimit(const Call& call) {
  const auto countOf = [&](const char* name, std::int64_t fallback) {
    const std::int64_t count = call.find(name) != nullptr ? call.get(name).asInteger() : fallback;
    if (count < 0) call.get(name).fail("a number of rows must not be negative");
    return static_cast<std::uint64_t>(count);
  };
  const std::uint64_t first = countOf("offset", 0);
  const std::uint64_t end = first + countOf("count", kInfinity);
  PlanNode node = call.node();
  // No close could follow the end of its output.
  node.endHandling = EndHandling::Reads;
  node.outputs[0].ends.open = false;
  node.times = timesOf(call.inputs[0]);
  node.copiesColumnsOf(0);
  node.makeOperator = [first, end](const ColumnUse& /*use*/) { return std::make_unique<Limit>(first, end); };
  return node;
}

}  // namespace

OperatorSpec limitSpec() {
  return {
      .name = "LIMIT",
      .help = "The first rows. Its output then ends, and a run ends once all its results have.",
      .example = "few = LIMIT({count=10}, plant)",
      .parameters = {{"count", "integer", "How many. By default all."}, {"offset", "integer", "Skip that many first."}},
      .bind = bindLimit};
}

}  // namespace nostos
