#include <fmt/format.h>

#include <algorithm>

#include "nostos/timing.h"
#include "operators/rows/building_blocks.h"
#include "operators/rows/row_operators.h"
#include "operators/state/column_times.h"
#include "operators/state/result_rows.h"
#include "operators/state/row_store.h"

namespace nostos {
namespace {

struct Restamping {
  std::optional<std::size_t> start;
  std::optional<std::size_t> end;
  bool clearsEnd = false;
  Duration lateness = 0;
  Duration unit = 1;
};

class Restamp final : public Operator {
 public:
  Restamp(const Restamping& how, const Schema& schema, const ColumnSet& kept)
      : how_(how), kept_(kept), rows_(schema, kept), results_(schema, kept) {}

  void process(const Input& input, Output& output) override {
    if (how_.clearsEnd && !how_.start) return output.emit({input.batch().columns, input.batch().starts, nullptr});
    const Time settled = heartbeat(input.heartbeat);
    const Batch batch = input.batch().empty() ? Batch() : restamped(input.batch(), output);
    if (!batch.empty() && waiting_.empty() && batch.starts->words.back() <= settled &&
        std::ranges::is_sorted(batch.starts->words)) {
      return output.emit(batch);
    }
    for (std::size_t row = 0; row < batch.size(); ++row) {
      waiting_.push_back({batch.start(row), seen_++, batch.end(row), rows_.add(batch, row)});
      std::ranges::push_heap(waiting_, std::greater());
    }
    for (; !waiting_.empty() && waiting_.front().start <= settled; waiting_.pop_back()) {
      std::ranges::pop_heap(waiting_, std::greater());
      const Waiting& next = waiting_.back();
      rows_.appendRow(static_cast<Slot>(next.slot), results_);
      rows_.release(static_cast<Slot>(next.slot));
      results_.appendInterval(next.start, next.end);
      results_.flushIfFull(output);
    }
    results_.flush(output);
  }

  Time heartbeat(Time inputHeartbeat) const override {
    return shifted(inputHeartbeat, how_.start ? -how_.lateness : 0);
  }

  void persist(Archive& archive) override { archive(rows_, waiting_, seen_); }

 private:
  struct Waiting {
    Time start;
    std::uint64_t position;
    Time end;
    std::uint64_t slot;
    auto operator<=>(const Waiting&) const = default;
  };

  std::optional<Time> timeIn(const Column& column, std::size_t row) const {
    Time time = column.integer(row);
    if (column.isNull(row) || (column.type != Type::Timestamp && __builtin_mul_overflow(time, how_.unit, &time)))
      return {};
    return isInstant(time) ? std::optional(time) : std::nullopt;
  }

  /// The rows that are neither late nor empty, with their new intervals.
  Batch restamped(const Batch& batch, Output& output) const {
    Column starts(Type::Timestamp);
    Column ends(Type::Timestamp);
    Selection existing;
    for (std::uint32_t row = 0; row < batch.size(); ++row) {
      const std::optional<Time> start = how_.start ? timeIn(batch.column(*how_.start), row) : batch.start(row);
      Time end = how_.clearsEnd ? kInfinity : batch.end(row);
      if (how_.end) end = timeIn(batch.column(*how_.end), row).value_or(kInfinity);
      starts.appendInteger(start.value_or(0));
      ends.appendInteger(end);
      if (!start || *start < shifted(batch.start(row), -how_.lateness)) {
        output.countLate(1);
      } else if (*start < end) {
        existing.push_back(row);
      }
    }
    return withOnly({batch.columns, share(std::move(starts)), share(std::move(ends))}, kept_).filter(existing);
  }

  Restamping how_;
  ColumnSet kept_;
  RowStore rows_;
  std::vector<Waiting> waiting_;
  std::uint64_t seen_ = 0;
  ResultRows results_;
};

std::optional<std::size_t> timeColumn(const Call& call, std::string_view parameter, PlanNode& node) {
  const Literal* name = call.find(parameter);
  if (name == nullptr) return std::nullopt;
  const std::size_t column = findColumn(call.input().schema, *name);
  const Type type = call.input().schema[column].type;
  if (type != Type::Timestamp && !isIntegral(type)) {
    name->fail(fmt::format("a time must be a Timestamp or a whole number, but this is a {}", typeName(type)));
  }
  node.reads.push_back({0, column});
  return column;
}

PlanNode bindTimestamp(const Call& call) {
  PlanNode node = call.node();
  const Restamping how{timeColumn(call, "start", node), timeColumn(call, "end", node), call.flag("clearEnd", false),
                       call.duration("lateness"), call.input().unit};
  if (how.end && how.clearsEnd) call.get("clearEnd").fail("give either end or clearEnd");
  StreamInfo& result = node.outputs[0];
  if (how.end || how.clearsEnd) {
    node.endHandling = EndHandling::Consumes;
    result.ends = {how.end ? EndShape::Order::Any : EndShape::Order::Infinite};
  } else if (how.start && !result.ends.endless()) {
    // A new start may lie past the old end, so that must be known.
    node.endHandling = EndHandling::Reads;
    result.ends = {EndShape::Order::Any};
  }
  if (how.start) {
    result.isTable = false;
    for (std::size_t i = 0; i < result.schema.size(); ++i) {
      result.schema[i].isEventTime = i == *how.start && result.schema[i].type == Type::Timestamp;
    }
  }
  if (how.start) node.timing = share(Timing{.waits = Timing::Waits::ForStart, .lag = how.lateness});
  node.times = how.start ? ColumnTimes(result.schema.size()) : timesOf(call.inputs[0]);
  if (how.start && result.schema[*how.start].isEventTime) node.times[*how.start] = startItself();
  node.copiesColumnsOf(0);
  node.growthHint = "rows wait here until their new start comes, so use less lateness or an earlier column";
  node.makeOperator = [how, schema = result.schema](const ColumnUse& use) {
    return std::make_unique<Restamp>(how, schema, use.outputs[0]);
  };
  return node;
}

}  // namespace

OperatorSpec timestampSpec() {
  return {.name = "TIMESTAMP",
          .help = "Takes each row's interval from its columns, and sorts the rows again, ties in input order.",
          .example = "again = TIMESTAMP({start='ts', clearEnd=true}, plant)",
          .parameters = {{"start", "column", "The new start. A row in which it is null counts as late."},
                         {"end", "column", "The new end, infinite where it is null."},
                         {"clearEnd", "Boolean", "Make the end infinite. With neither this nor `end`, it stays."},
                         {"lateness", "duration", "How far a start may move back. Beyond that the row is late."}},
          .bind = bindTimestamp};
}

}  // namespace nostos
