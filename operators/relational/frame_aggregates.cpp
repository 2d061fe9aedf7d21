#include "operators/relational/frame_aggregates.h"

#include <algorithm>

namespace nostos {

void FrameAggregates::add(const WindowFunction& function, const Schema& stored, Column& results) {
  Function& added =
      functions_.emplace_back(Function{isQueue_ ? function.make()->queued() : function.make(), {}, &results});
  for (const std::size_t column : function.arguments) {
    const auto known = std::ranges::find(entered_, column, &std::pair<std::size_t, Column>::first);
    added.arguments.push_back(
        known != entered_.end() ? &known->second : &entered_.emplace_back(column, Column(stored[column].type)).second);
  }
  if (added.arguments.empty()) added.arguments.push_back(&noValues_);
}

/// The first row, at `from` or later, that is not before the frame's start, or that is past its end.
std::int64_t FrameAggregates::edge(const OrderedRows& rows, std::int64_t current, std::int64_t from, bool isEnd) const {
  const std::int64_t offset = isEnd ? frame_.to : frame_.from;
  if (offset == Frame::kFirst) return 0;
  if (offset == Frame::kLast) return rows.end();
  if (!frame_.isRange) return std::clamp<std::int64_t>(current + offset + (isEnd ? 1 : 0), 0, rows.end());
  const std::int64_t own = rows[current].order;
  const bool isNull = own == Frame::kFirst || own == Frame::kLast;
  const auto limit = isNull ? own
                            : static_cast<std::int64_t>(std::clamp<__int128_t>(__int128_t{own} + offset,
                                                                               Frame::kFirst + 1, Frame::kLast - 1));
  while (from < rows.end() && (isEnd ? rows[from].order <= limit : rows[from].order < limit)) ++from;
  return from;
}

[[gnu::flatten]] std::int64_t FrameAggregates::evaluate(KeyId key, const OrderedRows& rows, std::int64_t current,
                                                        const RowStore& store) {
  Extent& extent = entryFor(extents_, key);
  for (const std::int64_t low = edge(rows, current, extent.low, false); extent.low < low; ++extent.low) {
    if (extent.low < extent.high) leave(key, extent);
  }
  extent.high = std::max(extent.high, extent.low);
  for (const std::int64_t high = edge(rows, current, extent.high, true); extent.high < high; ++extent.high) {
    enter(key, extent, static_cast<Slot>(rows[extent.high].slot), store);
  }
  const Slot total = isQueue_ ? kNoSlot : TwoStacks::total(*this, key, extent.panes);
  step(AggregateStep::Kind::Emit, key, total == kNoSlot ? SlotPool::kEmpty : total);
  constexpr std::size_t kStepsInCache = 1024;
  if (steps_.size() >= kStepsInCache) runSteps();
  return frame_.from == Frame::kFirst ? extent.high : extent.low;
}

void FrameAggregates::enter(KeyId key, Extent& extent, Slot row, const RowStore& store) {
  for (auto& [column, values] : entered_) store.appendValue(row, column, values);
  if (isQueue_) return step(AggregateStep::Kind::Add, key, 0, enteredRows_++);
  if (frame_.from != Frame::kFirst || extent.panes.panes.empty()) {
    const Slot pane = stacks_.slots.take();
    step(AggregateStep::Kind::Clear, key, pane);
    stacks_.insert(*this, key, extent.panes, pane);
  }
  step(AggregateStep::Kind::Add, key, extent.panes.panes.last, enteredRows_, enteredRows_ + 1);
  ++enteredRows_;
}

void FrameAggregates::leave(KeyId key, Extent& extent) {
  if (isQueue_) return step(AggregateStep::Kind::Expire, key, 0);
  const Slot pane = extent.panes.panes.first;
  stacks_.remove(*this, key, extent.panes, pane);
  step(AggregateStep::Kind::Expire, key, pane);
  stacks_.slots.release(pane);
}

void FrameAggregates::forget(KeyId key) {
  Extent& extent = entryFor(extents_, key);
  while (isQueue_ ? extent.low++ < extent.high : !extent.panes.panes.empty()) leave(key, extent);
  extent = {};
}

[[gnu::noinline]] void FrameAggregates::runSteps() {
  const AggregateProgram program{{steps_.data(), steps_.size()}, slots_, extents_.size(), position_};
  for (Function& function : functions_)
    failures_ += function.accumulator->run(program, function.arguments, *function.results);
  position_ += std::exchange(enteredRows_, 0);
  steps_.clear();
  for (auto& entry : entered_) entry.second.truncate(0);
}

std::size_t FrameAggregates::flush() {
  if (!steps_.empty()) runSteps();
  return std::exchange(failures_, 0);
}

void FrameAggregates::persist(Archive& archive) {
  archive(extents_, stacks_, slots_, position_);
  for (Function& function : functions_) function.accumulator->persist(archive);
}

}  // namespace nostos
