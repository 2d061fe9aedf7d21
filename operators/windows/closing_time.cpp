#include "nostos/inspection.h"
#include "nostos/timing.h"
#include "operators/state/column_times.h"
#include "operators/windows/window_grid.h"

namespace nostos {
namespace {

/// Months and days on local clocks differ in length, so the next step of the bucket's own expression is searched for.
std::optional<Time> bucketEnd(const PlanNode& bucket, Time now) {
  const std::optional<ColumnTime> time = timeOf(bucket.inputs[0], bucket.reads.at(0).column);
  if (!time || !time->clock || time->lag <= 0) return std::nullopt;
  TimeFloor floor(*time);
  const Time open = floor.at(now);
  Time before = now;
  Time after = shifted(now, time->lag + 1);
  while (after - before > 1) {
    const Time middle = before + (after - before) / 2;
    (floor.at(middle) > open ? after : before) = middle;
  }
  return after;
}

}  // namespace

std::optional<Time> windowClosesAt(const PlanNode& node, Time now) {
  if (!isInstant(now) || !node.timing || node.timing->step == 0 || node.outputs.empty()) return std::nullopt;
  if (node.kind == "BUCKET") return bucketEnd(node, now);
  if (const auto& grid = node.outputs[0].ends.grid) return grid->firstEndingAfter(now).end;
  if (node.kind == "TIMEWINDOW") return WindowGrid(node.timing->step, node.timing->step).firstEndingAfter(now).end;
  return std::nullopt;
}

}  // namespace nostos
