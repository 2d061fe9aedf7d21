// A table that is complete never changes, so any number of threads may look rows up in it at once.
#include "operators/combining/join_forms.h"
#include "operators/rows/building_blocks.h"
#include "operators/state/spread_by_batch.h"

namespace nostos {
namespace {

struct CompleteTable {
  const JoinIndex& index;
  JoinCondition condition;
  std::size_t side;
  std::array<ColumnSet, 2> used;
  /// Whether each key has one row, in the slot of the key's own number.
  bool keysAreSlots = true;
  std::size_t mostPartners = 0;

  void survey() {
    for (KeyId key = 0; key < index.keys().idLimit(); ++key) {
      std::size_t partners = 0;
      for (Slot slot = index.first(side, key); slot != kNoSlot; slot = index.next(side, slot)) ++partners;
      mostPartners = std::max(mostPartners, partners);
      keysAreSlots = keysAreSlots && partners == 1 && index.first(side, key) == key;
    }
  }
};

class TableProbe final : public Operator {
 public:
  explicit TableProbe(const CompleteTable& table)
      : table_(table), stream_(1 - table.side), keys_(table.condition, stream_), test_(table.condition) {}

  void process(const Input& input, Output& output) override {
    const Batch& batch = input.batch(stream_);
    if (batch.empty()) return;
    keys_.evaluate(batch, output);
    found_.resize(batch.size());
    // No stored row has a null or NaN in its key, so such a key is never found.
    const bool foundAll = table_.index.keys().findAll(keys_, 0, batch.size(), found_.data());
    const Batch used = withOnly(batch, table_.used[stream_]);
    if (foundAll && table_.keysAreSlots && test_.passesAll()) return output.emit(beside(used, found_));
    for (std::uint32_t row = 0; row < batch.size();) {
      row = pairFrom(row, std::max(output.batchRows(), kPairsAtOnce));
      const auto gather = [&](std::size_t column, Column& to) {
        const InputColumn own = table_.condition.ownColumn(column);
        if (own.input == stream_) return to.appendRows(batch.column(own.column), rows_);
        table_.index.rows(table_.side).appendValues(partners_, own.column, to);
      };
      test_.filter(gather, output, rows_, partners_);
      if (!rows_.empty()) output.emit(beside(used.gather(rows_), partners_));
    }
  }

 private:
  /// Returns the first row that is left.
  std::uint32_t pairFrom(std::uint32_t row, std::size_t enough) {
    const auto end = static_cast<std::uint32_t>(found_.size());
    if (table_.keysAreSlots) {
      rows_.resize(end);
      partners_.resize(end);
      std::size_t pairs = 0;
      for (; row < end; pairs += found_[row++] != kNoKey ? 1 : 0) {
        rows_[pairs] = row;
        partners_[pairs] = found_[row];
      }
      rows_.resize(pairs);
      partners_.resize(pairs);
      return row;
    }
    rows_.clear();
    partners_.clear();
    const JoinIndex& index = table_.index;
    for (; row < end && rows_.size() < enough; ++row) {
      for (Slot slot = index.first(table_.side, found_[row]); slot != kNoSlot; slot = index.next(table_.side, slot)) {
        rows_.push_back(row);
        partners_.push_back(slot);
      }
    }
    return row;
  }

  Batch beside(Batch rows, std::span<const Slot> partners) const {
    const Schema& schema = table_.condition.schemas[table_.side];
    std::vector<ColumnPtr> added(schema.size());
    for (std::size_t column = 0; column < schema.size(); ++column) {
      if (!table_.used[table_.side][column]) continue;
      Column values(schema[column].type);
      table_.index.rows(table_.side).appendValues(partners, column, values);
      added[column] = share(std::move(values));
    }
    rows.columns.insert(table_.side == 0 ? rows.columns.begin() : rows.columns.end(), added.begin(), added.end());
    return rows;
  }

  const CompleteTable& table_;
  std::size_t stream_;
  SideKeys keys_;
  PairTest test_;
  Buffer<KeyId> found_;
  Selection rows_;
  Selection partners_;
};

class TableJoin final : public StagedOperator {
 public:
  TableJoin(std::unique_ptr<Operator> general, CompleteTable table)
      : general_(std::move(general)),
        table_(std::move(table)),
        probes_(spreadByBatch([this] { return std::make_unique<TableProbe>(table_); }, 1 - table_.side)) {}

  void process(const Input& input, Output& output) override {
    // A round gives all its rows at once.
    constexpr std::size_t kMostPartnersToSpread = 4;
    if (isComplete_) return probes_->process(input, output);
    general_->process(input, output);
    isComplete_ = input.heartbeat > kBeginning && table_.index.rows(1 - table_.side).size() == 0;
    if (!isComplete_) return;
    table_.survey();
    spreads_ = table_.mostPartners <= kMostPartnersToSpread;
  }

  bool isWorthRound(const Input& input, const Output& output) override {
    return spreads_ && probes_->isWorthRound(input, output);
  }
  std::unique_ptr<Round> begin(const Input& input, Output& output) override { return probes_->begin(input, output); }
  bool beginsAhead(std::size_t port) const override { return spreads_ && probes_->beginsAhead(port); }
  void persist(Archive& archive) override { general_->persist(archive); }

 private:
  std::unique_ptr<Operator> general_;
  CompleteTable table_;
  std::unique_ptr<StagedOperator> probes_;
  bool isComplete_ = false;
  std::atomic<bool> spreads_ = false;
};

}  // namespace

std::unique_ptr<Operator> joinWithTable(std::unique_ptr<Operator> general, const JoinIndex& index,
                                        const JoinCondition& condition, std::size_t tableSide, const ColumnSet& used) {
  return std::make_unique<TableJoin>(
      std::move(general), CompleteTable{index, condition, tableSide, splitColumns(used, condition.schemas[0].size())});
}

}  // namespace nostos
