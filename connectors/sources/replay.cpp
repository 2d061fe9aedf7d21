#include "connectors/sources/replay.h"

#include <algorithm>

namespace nostos {
namespace {

/// How often time moves on between two rows, so that windows close and deadlines fire when they would have.
constexpr Duration kTick = 20 * kMillisecond;

Duration clamped(double nanoseconds) {
  return static_cast<Duration>(std::min(nanoseconds, static_cast<double>(kMaxTime)));
}

}  // namespace

std::shared_ptr<ReplayClock> makeReplayClock(double speed) {
  if (!(speed > 0)) throw UsageError("the replay speed must be greater than zero");
  return std::make_shared<ReplayClock>(std::min(speed, 1e18));
}

void ReplayClock::offerBeginning(Time time) {
  const std::lock_guard lock(mutex_);
  if (!startedAt_) beginning_ = std::min(beginning_, time);
}

void ReplayClock::resumeAt(Time time) {
  const std::lock_guard lock(mutex_);
  if (!startedAt_) beginning_ = std::exchange(resumed_, true) ? std::min(beginning_, time) : time;
}

Time ReplayClock::now(Time fallback) {
  const std::lock_guard lock(mutex_);
  if (!startedAt_) {
    startedAt_ = steadyNow();
    beginning_ = std::min(beginning_, fallback);
  }
  const Duration half = clamped(static_cast<double>(steadyNow() - *startedAt_) * speed_ / 2);
  return shifted(shifted(beginning_, half), half);
}

Duration ReplayClock::wallTimeFor(Time from, Time to) const {
  return clamped((static_cast<double>(to) - static_cast<double>(from)) / speed_);
}

Pacer::Pacer(std::shared_ptr<ReplayClock> clock, RecordSource& source, const Interruption& interruption)
    : clock_(std::move(clock)), source_(source), interruption_(interruption), probe_(source.decodeSettings()) {}

void Pacer::settleProbe() {
  Time latest = greatest_;
  source_.plan().input.times.settle(probe_, latest, source_.plan().input.source.timing().lag);
}

void Pacer::offerBeginning(std::string_view head, bool last) {
  const std::optional<Opening> opening = source_.open(head, last);
  if (!opening || !opening->decoder) return;
  opening->decoder->decode(head.substr(opening->bytes), head.size(), last, probe_);
  settleProbe();
  if (probe_.rows > 0) clock_->offerBeginning(probe_.columns[*source_.decodeSettings().startColumn].integer(0));
}

std::optional<Time> Pacer::nextStart(const Decoder& decoder, std::string_view records, std::size_t& length) {
  const SourceDescription& source = source_.plan().input.source;
  probe_.clear();
  length = decoder.decode(records, 1, true, probe_);
  if (probe_.lostTrack) length = records.size();
  settleProbe();
  if (probe_.rows == 0) return std::nullopt;
  const Time start = probe_.columns[*source.startColumn].integer(0);
  const Column* ends = source.endColumn ? &probe_.columns[*source.endColumn] : nullptr;
  return ends != nullptr && !ends->isNull(0) && ends->integer(0) <= start ? std::nullopt : std::optional(start);
}

std::size_t Pacer::waitForRecords(const Decoder& decoder, std::string_view records, Feed& feed) {
  const Duration maxJump = source_.plan().input.source.maxJump;
  std::size_t due = 0;
  Time reached = kBeginning;
  for (std::size_t length = 0; due < records.size(); due += length) {
    const std::optional<Time> start = nextStart(decoder, records.substr(due), length);
    if (!start) continue;
    // A lone row from the future is no reason to wait.
    const bool jumps = maxJump > 0 && greatest_ != kBeginning && *start > shifted(greatest_, maxJump);
    if (jumps && !std::exchange(afterJump_, true)) continue;
    if (due == 0 && !waitUntil(*start, feed)) return 0;
    if (reached == kBeginning) reached = clock_->now(*start);
    if (due > 0 && *start > reached) break;
    greatest_ = std::max(greatest_, *start);
    afterJump_ = false;
  }
  return due;
}

bool Pacer::waitUntil(Time start, Feed& feed) {
  const SourceDescription& source = source_.plan().input.source;
  // These heartbeats promise less than the row will, unless a jump may yet be judged by them.
  const bool ticks = source.maxJump == 0;
  for (Time now = clock_->now(start); now < start;) {
    if (!interruption_.sleep(std::min(kTick, clock_->wallTimeFor(now, start)))) return false;
    now = clock_->now(start);
    if (ticks && now < start && !source_.submitHeartbeat(feed, shifted(now, -source.lateness))) return false;
  }
  return true;
}

}  // namespace nostos
