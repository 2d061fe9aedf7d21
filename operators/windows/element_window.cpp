#include "nostos/timing.h"
#include "operators/rows/building_blocks.h"
#include "operators/state/chains.h"
#include "operators/state/key_table.h"
#include "operators/state/ring.h"
#include "operators/windows/whole_instants.h"
#include "operators/windows/windows.h"

namespace nostos {
namespace {

class ElementWindow final : public Operator {
 public:
  ElementWindow(std::size_t size, std::vector<std::size_t> partition, const Schema& schema, const ColumnSet& used)
      : size_(size), partition_(std::move(partition)), instants_(schema, used), table_(schema, partition_) {}

  void process(const Input& input, Output& output) override {
    instants_.feed(input, [&](Batch batch) {
      Column ends(Type::Timestamp);
      ends.words.resize(batch.size());
      const Time firstToken = nextToken_;
      keys_.assign(batch, partition_);
      for (std::size_t row = 0; row < batch.size(); ++row) {
        Ring<Time>& ring = entryFor(rings_, table_.insert(keys_, row));
        const std::optional<Time> oldest = ring.push(ends.words[row] = nextToken_++, size_);
        if (!oldest) continue;
        if (*oldest >= firstToken) {
          ends.words[*oldest - firstToken] = batch.start(row);
        } else {
          output.close(*oldest, batch.start(row));
        }
      }
      batch.ends = share(std::move(ends));
      emitExisting(std::move(batch), output);
    });
  }

  void persist(Archive& archive) override { archive(instants_, table_, rings_, nextToken_); }

 private:
  std::size_t size_;
  std::vector<std::size_t> partition_;
  Keys keys_;
  WholeInstants instants_;
  KeyTable table_;
  /// The tokens of each partition's last rows.
  std::vector<Ring<Time>> rings_;
  Time nextToken_ = kFirstToken;
};

PlanNode bindElementWindow(const Call& call) {
  const std::vector<std::size_t> partition = call.columns("partition");
  PlanNode node = windowNode(call, {EndShape::Order::Ascending, true, partition});
  node.timing = share(Timing{.waits = Timing::Waits::ForInstant, .rowsUntilEnd = call.positiveInteger("size")});
  node.keyedBy(partition);
  node.growthHint = "a partition's last rows never end, so use fewer partitions or a TIMEWINDOW";
  node.makeOperator = [size = call.positiveInteger("size"), partition,
                       schema = call.input().schema](const ColumnUse& use) {
    return std::make_unique<ElementWindow>(size, partition, schema, use.inputs[0]);
  };
  return node;
}

}  // namespace

OperatorSpec elementWindowSpec() {
  return {
      .name = "ELEMENTWINDOW",
      .help = "Keeps each row valid until the start of its partition's n-th next row, or for ever if there is none.",
      .example = "recent = ELEMENTWINDOW({size=20, partition=['machine']}, plant)",
      .parameters = {{"size", "integer", "The n.", true},
                     {"partition", "columns", "Each partition counts its own rows."}},
      .bind = bindElementWindow};
}

}  // namespace nostos
