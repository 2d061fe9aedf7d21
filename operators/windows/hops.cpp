// Overlapping windows without copies: HOPWINDOW makes each snapshot one window, and EACHHOP reads the snapshots off.
#include <absl/container/flat_hash_map.h>
#include <absl/container/inlined_vector.h>

#include <algorithm>
#include <deque>

#include "nostos/timing.h"
#include "operators/rows/building_blocks.h"
#include "operators/state/column_times.h"
#include "operators/state/result_rows.h"
#include "operators/state/row_store.h"
#include "operators/state/spread_by_batch.h"
#include "operators/windows/window_grid.h"
#include "operators/windows/windows.h"

namespace nostos {
namespace {

class HopWindow final : public Operator {
 public:
  HopWindow(Duration size, Duration slide, Duration offset) : size_(size), slide_(slide), offset_(offset) {}

  void process(const Input& input, Output& output) override {
    const Batch& batch = input.batch();
    if (batch.empty()) return;
    Column starts = *batch.starts;
    Column ends = *batch.starts;
    // A table's rows began before every window.
    for (Time& time : ends.words) time = time == kBeginning ? time : endAfter(time, size_);
    moveToHopStarts(starts.words);
    moveToHopStarts(ends.words);
    emitExisting({batch.columns, share(std::move(starts)), share(std::move(ends))}, output);
  }

  Time heartbeat(Time inputHeartbeat) const override { return hopStart(inputHeartbeat); }

 private:
  /// Neighbours mostly share a hop, which saves them the division.
  void moveToHopStarts(std::span<Time> ascending) const {
    Time start = kBeginning;
    Time next = kBeginning;
    for (Time& time : ascending) {
      if (time >= next) {
        start = hopStart(time);
        next = start > kMinTime ? std::min(shifted(start, slide_), kMaxTime) : start;
      }
      time = start;
    }
  }

  Time hopStart(Time time) const {
    const Duration rest = time % slide_;
    const Duration past = (rest < 0 ? rest + slide_ : rest) - offset_;
    return shifted(time, -(past < 0 ? past + slide_ : past));
  }

  Duration size_;
  Duration slide_;
  Duration offset_;
};

struct Hops {
  WindowGrid windows;
  /// The last part of each window, which no later window's last part overlaps.
  WindowGrid steps;
  bool allRowsEnd;
};

class EachHop final : public Operator {
 public:
  /// `used` has two more columns than `schema` if the bounds are appended.
  EachHop(const Hops& hops, const Schema& schema, const Schema& result, const ColumnSet& used)
      : hops_(hops),
        width_(schema.size()),
        used_(used),
        rows_(schema, ColumnSet(used.begin(), used.begin() + std::ssize(schema))),
        results_(result, used) {}

  void process(const Input& input, Output& output) override {
    for (const Close& close : input.closes) {
      const auto rows = open_.extract(close.token);
      if (!rows) continue;
      for (const Slot slot : rows.mapped()) ends_[slot] = close.end;
    }
    const Batch& batch = input.batch();
    for (std::size_t row = 0; row < batch.size(); ++row) {
      if (batch.start(row) == kBeginning) continue;
      const Slot slot = rows_.add(batch, row);
      ends_.resize(rows_.slotLimit());
      ends_[slot] = batch.end(row);
      if (isOpen(batch.end(row))) open_[batch.end(row)].push_back(slot);
      waiting_.push_back({batch.start(row), slot});
    }
    // A row without an end would give hops for ever, so it lasts only as long as the sources' time.
    reached_ =
        input.finished() ? kInfinity : std::min(input.heartbeat, hops_.allRowsEnd ? kInfinity : input.sourceTime);
    while (!valid_.empty() || !waiting_.empty()) {
      const Time from = valid_.empty() ? std::max(doneUntil_, waiting_.front().start) : doneUntil_;
      const Window step = hops_.steps.firstEndingAfter(from);
      if (step.end > reached_) break;
      emitHop(step, hops_.windows.firstEndingAfter(from), step.end > input.sourceTime, output);
    }
    results_.flush(output);
  }

  Time heartbeat(Time /*inputHeartbeat*/) const override {
    return isInstant(reached_) ? hops_.steps.firstEndingAfter(reached_).start : reached_;
  }

  void persist(Archive& archive) override { archive(rows_, ends_, open_, waiting_, valid_, doneUntil_, reached_); }

 private:
  struct Waiting {
    Time start;
    std::uint64_t slot;
  };

  void emitHop(const Window& step, const Window& window, bool isPastSources, Output& output) {
    for (; !waiting_.empty() && waiting_.front().start < step.end; waiting_.pop_front()) {
      valid_.push_back(static_cast<Slot>(waiting_.front().slot));
    }
    std::erase_if(valid_, [&](Slot slot) {
      const bool hasEnded = ends_[slot] < step.end || (isPastSources && !isInstant(ends_[slot]));
      if (hasEnded) rows_.release(slot);
      return hasEnded;
    });
    for (const Slot slot : valid_) {
      rows_.appendRow(slot, results_);
      if (used_.size() > width_ && used_[width_]) results_.column(width_).appendInteger(window.start);
      if (used_.size() > width_ && used_[width_ + 1]) results_.column(width_ + 1).appendInteger(window.end);
      results_.appendInterval(step.start, step.end);
      results_.flushIfFull(output);
    }
    doneUntil_ = step.end;
  }

  Hops hops_;
  std::size_t width_;
  ColumnSet used_;
  RowStore rows_;
  /// By slot.
  std::vector<Time> ends_;
  /// By token, which all rows of a session share.
  absl::flat_hash_map<Time, absl::InlinedVector<Slot, 1>> open_;
  std::deque<Waiting> waiting_;
  std::vector<Slot> valid_;
  Time doneUntil_ = kBeginning;
  Time reached_ = kBeginning;
  ResultRows results_;
};

PlanNode bindHopWindow(const Call& call) {
  const Duration size = lengthOf(call, "size").duration;
  const Duration slide = lengthOf(call, "slide").duration;
  if (lengthOf(call, "slide").months > 0) call.get("slide").fail("months need a tumbling TIMEWINDOW");
  const Duration offset = gridOf(call).offset();
  PlanNode node = windowNode(call, {EndShape::Order::Ascending});
  node.stateless = true;
  node.timing = share(Timing{.step = slide});
  passesFilters(node);
  node.makeOperator = [=](const ColumnUse& /*use*/) {
    return spreadByBatch([=] { return std::make_unique<HopWindow>(size, slide, offset); });
  };
  return node;
}

PlanNode bindEachHop(const Call& call) {
  const WindowGrid windows = gridOf(call);
  const Duration slide = lengthOf(call, "slide").duration;
  const Hops hops{windows, windows.overlaps() ? WindowGrid(slide, slide, windows.offset()) : windows,
                  call.inputs[0].node->kind == "HOPWINDOW"};
  PlanNode node =
      windowNode(call, {.order = EndShape::Order::Tumbling, .grid = std::make_shared<const WindowGrid>(hops.steps)});
  passesFilters(node);
  if (const Literal* given = call.find("attributes")) {
    if (given->items.size() != 2) given->fail("expected two names, for the window's start and end");
    for (const Literal& name : given->items) {
      node.outputs[0].schema.push_back({name.asName(), Type::Timestamp});
      node.lineage->emplace_back();
    }
    const Duration before = windows.overlaps() ? call.positiveDuration("size") - slide : 0;
    node.times.resize(call.input().schema.size());
    node.times.emplace_back(before == 0 ? startItself() : ColumnTime{before});
    node.times.emplace_back(ColumnTime{windows.overlaps() ? -slide : 0});
  }
  for (const std::size_t column : everyColumn(call.input().schema)) node.keys.push_back({{column}, {column}});
  node.readsSourceTime = true;
  node.timing = share(Timing{.waits = Timing::Waits::ForInstant, .step = slide});
  node.growsWithoutBound = call.input().ends.endless();
  node.growthHint = "it keeps each row until it ends; use a shorter window before it";
  node.makeOperator = [hops, schema = call.input().schema, result = node.outputs[0].schema](const ColumnUse& use) {
    return std::make_unique<EachHop>(hops, schema, result, use.outputs[0]);
  };
  return node;
}

}  // namespace

OperatorSpec hopWindowSpec() {
  return {.name = "HOPWINDOW",
          .help =
              "For each multiple e of `slide`, makes the snapshots of `[e - slide, e)` hold the rows that start in "
              "`[e - size, e)`. A row is not copied, however many windows it is in.",
          .example = "hour = HOPWINDOW({size=[1, 'HOURS'], slide=[5, 'MINUTES']}, plant)",
          .parameters = {{"size", "duration", "Each window's length.", true},
                         {"slide", "duration", "The distance between two windows.", true},
                         {"offset", "duration", "As in TIMEWINDOW."}},
          .bind = bindHopWindow};
}

OperatorSpec eachHopSpec() {
  return {.name = "EACHHOP",
          .help =
              "For each window `[e - size, e)`, where e is a multiple of `slide`, gives the rows that are valid just "
              "before e. Each copy is valid for the last `slide` of its window. A row without an end lasts as long as "
              "the input.",
          .example =
              "hour = HOPWINDOW({size=[1, 'HOURS'], slide=[5, 'MINUTES']}, plant)\n"
              "means = EACHHOP({size=[1, 'HOURS'], slide=[5, 'MINUTES'], attributes=['from', 'until']},\n"
              "                AGGREGATE({aggregations=[['AVG', 'temp', 'mean']]}, hour))",
          .parameters = {{"size", "duration", "Each window's length.", true},
                         {"slide", "duration", "The distance between two windows.", true},
                         {"timezone", "name", "As in TIMEWINDOW."},
                         {"offset", "duration", "As in TIMEWINDOW."},
                         {"attributes", "names", "Appends the window's start and end under these two names."}},
          .bind = bindEachHop};
}

}  // namespace nostos
