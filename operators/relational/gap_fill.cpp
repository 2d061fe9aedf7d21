#include <algorithm>
#include <cmath>

#include "operators/expressions/expression.h"
#include "operators/relational/relational.h"
#include "operators/state/chains.h"
#include "operators/state/key_table.h"
#include "operators/state/result_rows.h"

namespace nostos {
namespace {

enum class Filling : std::uint8_t { Null, Key, Time, Carried, Interpolated };

struct GapPlan {
  Schema schema;
  std::vector<std::size_t> groupBy;
  std::vector<Filling> fillings;
  /// From a bucket as column 0 to the next.
  ExpressionPtr next{};
  std::optional<Time> from{};
  std::optional<Time> until{};

  bool interpolates() const { return std::ranges::count(fillings, Filling::Interpolated) > 0; }
};

/// Without interpolation, all groups' missing rows leave as each bucket closes. With it they wait for the group's next.
class GapFill final : public Operator {
 public:
  explicit GapFill(const GapPlan& plan)
      : plan_(plan),
        waitsForNext_(plan.interpolates()),
        next_(ColumnTime{0, plan.next}),
        table_(plan.schema, plan.groupBy),
        rows_(plan.schema, ColumnSet(plan.schema.size(), true)),
        results_(plan.schema) {
    for (const std::size_t column : plan.groupBy) keyColumns_.push_back(&results_.column(column));
    if (!plan.groupBy.empty() || !plan.from) return;
    groups_.push_back({*plan.from});
    open_ = *plan.from;
  }

  void process(const Input& input, Output& output) override {
    const Batch& batch = input.batch();
    keys_.assign(batch, plan_.groupBy);
    for (std::size_t row = 0; row < batch.size(); ++row) {
      newest_ = batch.start(row);
      if (open_ == kInfinity) open_ = std::max(newest_, plan_.from.value_or(newest_));
      closeBefore(newest_, output);
      const KeyId id = table_.insert(keys_, row);
      if (id == groups_.size()) groups_.push_back({plan_.from.value_or(newest_)});
      const Slot slot = rows_.add(batch, row);
      fill(id, newest_, newest_, slot, output);
      rows_.appendRow(slot, results_);
      results_.appendInterval(newest_, kInfinity);
      Group& group = groups_[id];
      if (group.last != kNoSlot) rows_.release(static_cast<Slot>(group.last));
      group = {std::max(group.missing, after(newest_)), newest_, slot};
    }
    const Time end = plan_.until.value_or(newest_ + 1);
    closeBefore(std::min(input.heartbeat, end), output);
    for (KeyId id = 0; input.finished() && id < groups_.size(); ++id) fill(id, end, kLastInstant, kNoSlot, output);
    results_.flush(output);
  }

  Time heartbeat(Time inputHeartbeat) const override {
    const bool isDone = waitsForNext_ || inputHeartbeat == kInfinity || open_ >= plan_.until.value_or(kInfinity);
    return isDone ? inputHeartbeat : std::min(inputHeartbeat, open_);
  }

  void persist(Archive& archive) override { archive(table_, groups_, rows_, open_, newest_); }

 private:
  struct Group {
    /// The first bucket for which it has given no row.
    Time missing = 0;
    Time lastBucket = 0;
    std::uint64_t last = kNoSlot;
  };

  Time after(Time bucket) {
    if (bucket != asked_) answer_ = next_.at(bucket);
    asked_ = bucket;
    return answer_ > bucket ? answer_ : kInfinity;
  }

  void closeBefore(Time limit, Output& output) {
    for (; !waitsForNext_ && open_ < std::min(limit, plan_.until.value_or(limit)); open_ = after(open_)) {
      for (KeyId id = 0; id < groups_.size(); ++id) fill(id, open_ + 1, open_, kNoSlot, output);
    }
  }

  void fill(KeyId id, Time limit, Time instant, Slot following, Output& output) {
    Group& group = groups_[id];
    for (; group.missing < std::min(limit, plan_.until.value_or(limit)); group.missing = after(group.missing)) {
      if (!keyColumns_.empty()) table_.appendKey(id, keyColumns_);
      for (std::size_t column = 0; column < plan_.fillings.size(); ++column) appendFilling(group, column, following);
      results_.appendInterval(instant, kInfinity);
      results_.flushIfFull(output);
    }
  }

  void appendFilling(const Group& group, std::size_t column, Slot following) {
    const Filling filling = plan_.fillings[column];
    const auto last = static_cast<Slot>(group.last);
    Column& to = results_.column(column);
    if (filling == Filling::Key) return;
    if (filling == Filling::Time) return to.appendInteger(group.missing);
    if (filling == Filling::Null || last == kNoSlot) return to.appendNull();
    if (filling == Filling::Carried) return rows_.appendValue(last, column, to);
    if (following == kNoSlot || rows_.isNull(last, column) || rows_.isNull(following, column)) return to.appendNull();
    const auto valueOf = [&](Slot slot) -> long double {
      const std::int64_t word = rows_.word(slot, column);
      return to.type == Type::Double ? static_cast<long double>(std::bit_cast<double>(word)) : word;
    };
    const long double since = group.lastBucket;
    const long double value =
        valueOf(last) + (valueOf(following) - valueOf(last)) * (group.missing - since) / (newest_ - since);
    if (to.type == Type::Double) return to.appendReal(static_cast<double>(value));
    to.appendInteger(std::llround(value));
  }

  GapPlan plan_;
  bool waitsForNext_;
  TimeFloor next_;
  Time asked_ = kBeginning;
  Time answer_ = kBeginning;
  Keys keys_;
  std::vector<Column*> keyColumns_;

  KeyTable table_;
  std::vector<Group> groups_;
  RowStore rows_;
  /// The first bucket whose missing rows have not left.
  Time open_ = kInfinity;
  Time newest_ = kBeginning;
  ResultRows results_;
};

std::optional<Time> constantTime(const Call& call, std::string_view parameter) {
  const Literal* given = call.find(parameter);
  if (given == nullptr) return std::nullopt;
  const ExpressionPtr value = foldConstants(call.expression(*given, call.input().schema));
  const auto* time = std::get_if<Timestamp>(&value->constant);
  if (time == nullptr) given->fail("expected a constant time");
  return time->nanoseconds;
}

PlanNode bindGapFill(const Call& call) {
  const Schema& schema = call.input().schema;
  const std::size_t time = findColumn(schema, call.get("time"));
  const ExpressionPtr next = call.expression(call.get("next"), schema);
  if (schema[time].type != Type::Timestamp || next->type != Type::Timestamp || columnsOf(*next) != std::vector{time}) {
    call.get("next").fail("expected a time that follows from the time column alone");
  }
  GapPlan plan{schema,
               {},
               std::vector(schema.size(), Filling::Null),
               substituteColumns(next, [](const Expression& /*column*/) { return startItself().clock; }),
               constantTime(call, "from"),
               constantTime(call, "until")};
  for (const std::size_t column : call.columns("carry")) plan.fillings[column] = Filling::Carried;
  for (const std::size_t column : call.columns("interpolate")) {
    if (!isNumeric(schema[column].type)) call.get("interpolate").fail("only numbers can be interpolated");
    plan.fillings[column] = Filling::Interpolated;
  }
  for (const std::size_t column : call.columns("group_by")) {
    if (column != time && std::exchange(plan.fillings[column], Filling::Key) != Filling::Key)
      plan.groupBy.push_back(column);
  }
  plan.fillings[time] = Filling::Time;

  PlanNode node = endlessNode(call, {inTimeOrder(call.node(), call.inputs[0], time)});
  if (plan.from && plan.until) node.keyedBy(plan.groupBy);
  node.times.resize(schema.size());
  if (!plan.interpolates() && !plan.from) node.times[time] = startItself();
  node.timing = share(Timing{.waits = Timing::Waits::ForInstant});
  node.growthHint = "it remembers every group, so group by fewer values";
  node.makeOperator = [plan](const ColumnUse& /*use*/) { return std::make_unique<GapFill>(plan); };
  return node;
}

}  // namespace

OperatorSpec gapFillSpec() {
  return {
      .name = "GAPFILL",
      .help =
          "For an input with a row for each group and time bucket: adds a row for each bucket that a group lacks, "
          "with nulls where nothing else is asked for.",
      .example =
          "full = GAPFILL({time='ts', next='ts + duration(\"1min\")', group_by=['machine'], carry=['temp']}, plant)",
      .parameters = {{"time", "column", "The bucket.", true},
                     {"next", "expression", "The bucket after that one.", true},
                     {"group_by", "columns", "Each group is filled."},
                     {"from", "expression", "The first bucket. By default each group's own first."},
                     {"until", "expression",
                      "Buckets before this are filled. By default up to the last that has a row."},
                     {"carry", "columns", "These repeat the group's last row."},
                     {"interpolate", "columns", "These lie on the line between its last row and its next."}},
      .bind = bindGapFill};
}

}  // namespace nostos
