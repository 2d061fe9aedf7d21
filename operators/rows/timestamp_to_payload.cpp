#include "operators/rows/row_operators.h"
#include "operators/state/column_times.h"
#include "operators/state/spread_by_batch.h"

namespace nostos {
namespace {

class TimestampToPayload final : public Operator {
 public:
  void process(const Input& input, Output& output) override {
    Batch batch = input.batch();
    if (batch.empty()) return;
    Column starts(Type::Timestamp);
    Column ends(Type::Timestamp);
    const auto append = [](Column& to, Time time) {
      if (isInstant(time)) {
        to.appendInteger(time);
      } else {
        to.appendNull();
      }
    };
    for (std::size_t row = 0; row < batch.size(); ++row) {
      append(starts, batch.start(row));
      append(ends, batch.end(row));
    }
    batch.columns.push_back(share(std::move(starts)));
    batch.columns.push_back(share(std::move(ends)));
    output.emit(std::move(batch));
  }
};

PlanNode bindTimestampToPayload(const Call& call) {
  std::vector<std::string> names{"valid_from", "valid_to"};
  if (const Literal* given = call.find("attributes")) {
    const std::vector<Literal> items = given->asList();
    if (items.size() != 2) given->fail("expected two names, for the start and the end");
    names = {items[0].asName(), items[1].asName()};
  }
  PlanNode node = call.node();
  node.copiesColumnsOf(0);
  for (const std::string& name : names) {
    node.outputs[0].schema.push_back({name, Type::Timestamp});
    node.lineage->emplace_back();
  }
  node.times = timesOf(call.inputs[0]);
  node.times.emplace_back(startItself());
  if (call.input().ends.order == EndShape::Order::Tumbling) node.times.emplace_back(ColumnTime{});
  node.endHandling = EndHandling::Reads;
  node.endColumn = node.lineage->size() - 1;
  node.stateless = true;
  node.makeOperator = [](const ColumnUse& /*use*/) {
    return spreadByBatch([] { return std::make_unique<TimestampToPayload>(); });
  };
  return node;
}

}  // namespace

OperatorSpec timestampToPayloadSpec() {
  return {.name = "TIMESTAMPTOPAYLOAD",
          .help =
              "Appends each row's start and end as columns, null where unbounded. If the end is used, a row waits "
              "until it is known.",
          .example = "stamped = TIMESTAMPTOPAYLOAD({attributes=['since', 'until']}, plant)",
          .parameters = {{"attributes", "names", "The two new columns' names: valid_from and valid_to by default."}},
          .bind = bindTimestampToPayload};
}

}  // namespace nostos
