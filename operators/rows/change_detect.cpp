#include <algorithm>
#include <cmath>

#include "nostos/text.h"
#include "nostos/timing.h"
#include "operators/rows/building_blocks.h"
#include "operators/rows/row_operators.h"
#include "operators/state/key_table.h"
#include "operators/state/row_store.h"

namespace nostos {
namespace {

struct ChangeRule {
  std::vector<std::size_t> watched;
  std::vector<std::size_t> groupBy;
  bool deliversFirst = false;
  double tolerance = 0;
  double relativeTolerance = 0;
  Duration unit = 1;
};

class ChangeDetect final : public Operator {
 public:
  ChangeDetect(ChangeRule rule, const Schema& schema, ColumnSet kept)
      : rule_(std::move(rule)),
        kept_(std::move(kept)),
        groups_(schema, rule_.groupBy),
        references_(schema, columnSet(schema.size(), rule_.watched)) {}

  void process(const Input& input, Output& output) override {
    const Batch& batch = input.batch();
    if (batch.empty()) return;
    changed_.clear();
    const bool grouped = !rule_.groupBy.empty();
    if (grouped) keys_.assign(batch, rule_.groupBy);
    for (std::size_t row = 0; (row = grouped ? row : skipRepeats(batch, row)) < batch.size(); ++row) {
      // Groups never leave and a freed slot is the next one taken, so a group's slot is its number.
      const Slot slot = grouped ? groups_.insert(keys_, row) : 0;
      const bool isFirst = slot == references_.size();
      const auto differsIn = [&](std::size_t column) { return differs(batch.column(column), row, slot, column); };
      if (!isFirst && std::ranges::none_of(rule_.watched, differsIn)) continue;
      if (!isFirst) references_.release(slot);
      references_.add(batch, row);
      if (!isFirst || rule_.deliversFirst) changed_.push_back(row);
    }
    emitRows(batch, changed_, kept_, output);
  }

  void persist(Archive& archive) override { archive(groups_, references_); }

 private:
  static ColumnSet columnSet(std::size_t width, const std::vector<std::size_t>& columns) {
    ColumnSet set(width);
    for (const std::size_t column : columns) set[column] = true;
    return set;
  }

  /// A signal mostly repeats itself, and that takes only a scan of its words to see.
  std::size_t skipRepeats(const Batch& batch, std::size_t row) const {
    const std::size_t index = rule_.watched[0];
    const Column& column = batch.column(index);
    if (rule_.watched.size() > 1 || column.type == Type::String || column.hasNulls() || references_.size() == 0 ||
        references_.isNull(0, index)) {
      return row;
    }
    const auto isOther = [reference = references_.word(0, index)](std::int64_t word) { return word != reference; };
    return std::find_if(column.words.begin() + row, column.words.end(), isOther) - column.words.begin();
  }

  bool differs(const Column& values, std::size_t row, Slot slot, std::size_t column) const {
    const bool wasNull = references_.isNull(slot, column);
    if (wasNull || values.isNull(row)) return wasNull != values.isNull(row);
    if (values.type == Type::String) return values.text(row) != references_.text(slot, column);
    const std::int64_t word = references_.word(slot, column);
    if (word == values.integer(row)) return false;
    if (values.type == Type::Boolean) return true;
    if (values.type == Type::Double) {
      const auto before = std::bit_cast<double>(word);
      if (std::isnan(before) || std::isnan(values.real(row))) return std::isnan(before) != std::isnan(values.real(row));
      return std::isinf(before) || exceeds(std::abs(values.real(row) - before), before);
    }
    const auto [low, high] = std::minmax({word, values.integer(row)});
    const auto distance = static_cast<double>(static_cast<std::uint64_t>(high) - static_cast<std::uint64_t>(low));
    const double unit = values.type == Type::Timestamp ? static_cast<double>(rule_.unit) : 1;
    return exceeds(distance / unit, static_cast<double>(word) / unit);
  }

  bool exceeds(double distance, double before) const {
    return distance > rule_.tolerance && distance > rule_.relativeTolerance * std::abs(before);
  }

  ChangeRule rule_;
  ColumnSet kept_;
  Keys keys_;
  Selection changed_;
  KeyTable groups_;
  RowStore references_;
};

double toleranceOf(const Literal& value) {
  if (!(value.asNumber() >= 0)) value.fail("a tolerance must not be negative");
  return value.asNumber();
}

PlanNode bindChangeDetect(const Call& call) {
  ChangeRule rule{.watched = call.columns("attr"),
                  .groupBy = call.columns("group_by"),
                  .deliversFirst = call.flag("deliverFirstElement", false),
                  .unit = call.input().unit};
  if (rule.watched.empty()) rule.watched = everyColumn(call.input().schema);
  if (const Literal* tolerance = call.find("tolerance")) rule.tolerance = toleranceOf(*tolerance);
  if (const Literal* relative = call.find("relativeTolerance")) {
    const bool isFlag = sameName(relative->asString(), "true") || sameName(relative->asString(), "false");
    if (!isFlag) rule.relativeTolerance = toleranceOf(*relative);
    if (isFlag && relative->asBoolean()) std::swap(rule.tolerance, rule.relativeTolerance);
  }
  PlanNode node = call.node();
  node.timing = share(Timing{.ports = {{.least = rule.deliversFirst ? 1 : 2}}});
  node.copiesColumnsOf(0);
  node.readsColumns(0, rule.watched);
  node.keyedBy(rule.groupBy);
  node.growthHint = "it remembers every group, so group by fewer values";
  node.makeOperator = [rule, schema = call.input().schema](const ColumnUse& use) {
    return std::make_unique<ChangeDetect>(rule, schema, use.outputs[0]);
  };
  return node;
}

}  // namespace

OperatorSpec changeDetectSpec() {
  return {
      .name = "CHANGEDETECT",
      .help = "Keeps the rows that differ from the group's last kept row, or from its first.",
      .example = "moves = CHANGEDETECT({attr=['temp'], tolerance=0.5}, plant)",
      .parameters = {{"attr", "columns", "The columns to compare. All by default."},
                     {"group_by", "columns", "Each group is compared with itself."},
                     {"deliverFirstElement", "Boolean", "Keep each group's first row too."},
                     {"tolerance", "number", "A number must change by more than this."},
                     {"relativeTolerance", "Boolean or number",
                      "If true, `tolerance` is a fraction of the earlier value. A number is that fraction itself."}},
      .bind = bindChangeDetect};
}

}  // namespace nostos
