#include <fmt/format.h>

#include "operators/alerts/alerts.h"
#include "operators/rows/building_blocks.h"
#include "operators/state/key_table.h"

namespace nostos {
namespace {

class KeyNumbers final : public Operator {
 public:
  KeyNumbers(const Schema& schema, std::vector<std::size_t> columns, std::optional<Duration> forgetAfter)
      : columns_(std::move(columns)), forgetAfter_(forgetAfter), table_(schema, columns_) {}

  void process(const Input& input, Output& output) override {
    Batch batch = input.batch();
    if (batch.empty()) return;
    if (forgetAfter_ && table_.size() >= sweepAt_) forgetBefore(shifted(batch.start(0), -*forgetAfter_));
    keys_.assign(batch, columns_);
    Column numbers(Type::Long);
    numbers.words.resize(batch.size());
    ids_.resize(batch.size());
    table_.insertAll(keys_, 0, batch.size(), ids_.data());
    std::ranges::copy(ids_, numbers.words.begin());
    if (forgetAfter_) {
      lastSeen_.resize(table_.idLimit());
      for (std::size_t row = 0; row < batch.size(); ++row) lastSeen_[numbers.words[row]] = batch.start(row);
    }
    batch.columns.push_back(share(std::move(numbers)));
    output.emit(std::move(batch));
  }

  void persist(Archive& archive) override { archive(table_, lastSeen_, sweepAt_); }

 private:
  static constexpr std::size_t kFewKeys = 256;

  void forgetBefore(Time time) {
    for (KeyId key = 0; key < lastSeen_.size(); ++key) {
      if (lastSeen_[key] >= time) continue;
      lastSeen_[key] = kInfinity;
      table_.erase(key);
    }
    sweepAt_ = std::max(2 * table_.size() + kFewKeys, table_.idLimit() / 2);
  }

  std::vector<std::size_t> columns_;
  std::optional<Duration> forgetAfter_;
  Keys keys_;
  Buffer<KeyId> ids_;
  KeyTable table_;
  /// Infinite for a number that is free.
  std::vector<Time> lastSeen_;
  std::size_t sweepAt_ = kFewKeys;
};

}  // namespace

Stream withKeyNumbers(const PlanNode& whole, const Stream& input, const std::vector<std::size_t>& keys,
                      std::optional<Duration> forgetAfter) {
  PlanNode node = partOf(whole, "KEYNUMBERS", input);
  node.identity = fmt::format("{} for {}", fmt::join(keys, ","), forgetAfter.value_or(0));
  node.outputs[0].schema.push_back({"key number", Type::Long});
  node.copiesColumnsOf(0);
  node.lineage->emplace_back();
  node.keyedBy(keys);
  node.growthHint = "it remembers every key; FORGET AFTER drops the silent ones";
  node.makeOperator = [schema = input.info.schema, keys, forgetAfter](const ColumnUse& /*use*/) {
    return std::make_unique<KeyNumbers>(schema, keys, forgetAfter);
  };
  return Stream::of(std::move(node));
}

}  // namespace nostos
