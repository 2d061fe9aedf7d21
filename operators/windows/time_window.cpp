#include <algorithm>

#include "nostos/text.h"
#include "nostos/timing.h"
#include "operators/rows/building_blocks.h"
#include "operators/state/spread_by_batch.h"
#include "operators/text/time_zone.h"
#include "operators/windows/window_grid.h"
#include "operators/windows/window_length.h"
#include "operators/windows/windows.h"

namespace nostos {
namespace {

/// Each row is valid from its own start, until `size` after the last multiple of `advance`.
class SlidingWindow final : public Operator {
 public:
  SlidingWindow(Duration size, Duration advance) : size_(size), advance_(advance) {}

  void process(const Input& input, Output& output) override {
    const Batch& batch = input.batch();
    if (batch.empty()) return;
    Column ends = *batch.starts;
    if (advance_ == 1) {
      for (Time& time : ends.words) time = endAfter(time, size_);
      if (batch.start(0) != kBeginning) return output.emit({batch.columns, batch.starts, share(std::move(ends))});
    } else {
      for (Time& time : ends.words) time = endAfter(time, size_ - (time % advance_ + advance_) % advance_);
    }
    // A table's rows began before every window.
    std::fill_n(ends.words.begin(), std::ranges::count(batch.starts->words, kBeginning), kBeginning);
    emitExisting({batch.columns, batch.starts, share(std::move(ends))}, output);
  }

 private:
  Duration size_;
  Duration advance_;
};

/// Each row takes the interval of a window of the grid.
class AlignedWindow final : public Operator {
 public:
  explicit AlignedWindow(const WindowGrid& grid) : grid_(grid) {}

  void process(const Input& input, Output& output) override {
    const Batch& batch = input.batch();
    if (batch.empty()) return;
    const Buffer<Time>& times = batch.starts->words;
    Column starts(Type::Timestamp);
    Column ends(Type::Timestamp);
    starts.words.reserve(times.size());
    ends.words.reserve(times.size());
    bool anyInGap = false;
    for (const Time* time = times.begin(); time != times.end();) {
      const Window window = grid_.firstEndingAfter(std::max(*time, kMinTime));
      const bool inGap = *time < window.start;
      anyInGap = anyInGap || inGap;
      const Time limit = inGap ? window.start : window.end;
      time = time + 1 == times.end() || time[1] >= limit ? time + 1 : std::lower_bound(time, times.end(), limit);
      starts.words.resize(time - times.begin(), window.start);
      ends.words.resize(time - times.begin(), inGap ? window.start : window.end);
    }
    Batch result{batch.columns, share(std::move(starts)), share(std::move(ends))};
    if (anyInGap) {
      emitExisting(std::move(result), output);
    } else {
      output.emit(std::move(result));
    }
  }

  Time heartbeat(Time inputHeartbeat) const override {
    return isInstant(inputHeartbeat) ? grid_.firstEndingAfter(inputHeartbeat).start : inputHeartbeat;
  }

 private:
  WindowGrid grid_;
};

[[noreturn]] void failNeedingTumbling(const Literal& at, const std::string& what) {
  at.fail(what + " needs a tumbling window, such as size=[1, 'DAYS'], slide=[1, 'DAYS']");
}

PlanNode bindTimeWindow(const Call& call) {
  const WindowLength length = lengthOf(call, "size");
  const Duration size = length.duration;
  const Duration slide = call.find("slide") != nullptr ? lengthOf(call, "slide").duration : 0;
  const Duration advance = call.find("advance") != nullptr ? call.positiveDuration("advance") : 1;
  if (slide != 0 && call.find("advance") != nullptr) call.get("advance").fail("give either advance or slide");
  if (slide == 0 && length.months > 0) failNeedingTumbling(call.get("size"), "a size in months");
  for (const char* name : {"timezone", "offset"}) {
    if (slide == 0 && call.find(name) != nullptr) failNeedingTumbling(call.get(name), name);
  }

  PlanNode node = windowNode(call, {EndShape::Order::Ascending});
  node.stateless = true;
  passesFilters(node);
  if (slide == 0) {
    node.makeOperator = [size, advance](const ColumnUse& /*use*/) {
      return spreadByBatch([=] { return std::make_unique<SlidingWindow>(size, advance); });
    };
    return node;
  }
  node.timing = share(Timing{.shift = slide - size, .step = slide});
  const auto grid = std::make_shared<const WindowGrid>(gridOf(call));
  if (!grid->overlaps()) node.outputs[0].ends = {.order = EndShape::Order::Tumbling, .grid = grid};
  node.makeOperator = [grid](const ColumnUse& /*use*/) {
    return spreadByBatch([grid] { return std::make_unique<AlignedWindow>(*grid); });
  };
  return node;
}

}  // namespace

WindowLength lengthOf(const Call& call, std::string_view name) {
  const Literal& literal = call.get(name);
  const std::optional<Duration> plain =
      parseDuration(literal.items.empty() ? literal.text.str() : literal.items[0].text.str(), kDay);
  // This says which parameter is at fault.
  if (plain && *plain <= 0) call.positiveDuration(name);
  return windowLengthOf(literal, call.input().unit);
}

WindowGrid gridOf(const Call& call) {
  // 1970 began on a Thursday.
  constexpr Duration kFirstMonday = 4 * kDay;
  const WindowLength size = lengthOf(call, "size");
  const WindowLength slide = lengthOf(call, "slide");
  const Literal* given = call.find("offset");
  Duration offset = given != nullptr ? given->asDuration(call.input().unit) : 0;
  if (slide.months == 0) offset = (offset % slide.duration + (slide.isWeeks ? kFirstMonday : 0)) % slide.duration;
  if (slide.months == 0 && offset < 0) offset += slide.duration;

  const Literal* zone = call.find("timezone");
  if (zone == nullptr && size.months == 0 && slide.months == 0) return {size.duration, slide.duration, offset};
  if (size.duration != slide.duration || size.months != slide.months)
    failNeedingTumbling(zone != nullptr ? *zone : call.get("slide"), zone != nullptr ? "timezone" : "a size in months");
  return {size.duration, size.months, offset, zone != nullptr ? zoneNamed(*zone) : absl::UTCTimeZone()};
}

OperatorSpec timeWindowSpec() {
  return {
      .name = "TIMEWINDOW",
      .help = "Makes a row that starts at t valid for a time: `[t, t + size)` unless `advance` or `slide` is given.",
      .example = "minute = TIMEWINDOW({size=[1, 'MINUTES'], slide=[1, 'MINUTES']}, plant)",
      .parameters = {{"size", "duration",
                      "The window's length. With `slide` also in WEEKS from Monday, MONTHS, QUARTERS or YEARS.", true},
                     {"advance", "duration", "With a, the interval is `[t, floor(t/a)*a + size)`."},
                     {"slide", "duration",
                      "With s, the interval is `[e - size, e)` for the next multiple e of s after t, and a row "
                      "before that interval is dropped. The window tumbles when this equals `size`."},
                     {"timezone", "name",
                      "For a tumbling window: its edges follow the clocks there, so a day has 23, 24 or 25 hours."},
                     {"offset", "duration", "With `slide`: moves every edge by this much, as for shifts from 06:00."}},
      .bind = bindTimeWindow};
}

}  // namespace nostos
