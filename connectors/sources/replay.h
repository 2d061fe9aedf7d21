// Replays files against the wall clock.
#pragma once

#include <mutex>

#include "connectors/kit/descriptor.h"
#include "connectors/sources/record_source.h"

namespace nostos {

/// Maps event time to the steady clock, for all sources of a run.
class ReplayClock {
 public:
  explicit ReplayClock(double speed) : speed_(speed) {}

  /// The replay begins at the earliest time that is offered before the first row is read.
  void offerBeginning(Time time);
  /// After a recovery, the clock starts at the earliest time that a source had reached.
  void resumeAt(Time time);
  /// The event time that has been reached. The first call starts the clock, at `fallback` if nothing was offered.
  Time now(Time fallback);
  Duration wallTimeFor(Time from, Time to) const;

 private:
  double speed_;
  std::mutex mutex_;
  bool resumed_ = false;
  Time beginning_ = kInfinity;
  std::optional<Time> startedAt_;
};

/// Holds one source's records back until they are due. It changes when they are emitted and nothing else.
class Pacer {
 public:
  Pacer(std::shared_ptr<ReplayClock> clock, RecordSource& source, const Interruption& interruption);

  /// Tells the clock where an input that begins with `head` starts.
  void offerBeginning(std::string_view head, bool last);
  void resumeAt(Time time) { clock_->resumeAt(time); }
  /// Waits until the first of the records is due and returns the length of all that are. Zero if interrupted.
  std::size_t waitForRecords(const Decoder& decoder, std::string_view records, Feed& feed);

  /// Waits until `start` is due, and returns the time that is due then. Nothing if interrupted.
  std::optional<Time> reach(Time start, Feed& feed) {
    return waitUntil(start, feed) ? std::optional(clock_->now(start)) : std::nullopt;
  }

 private:
  void settleProbe();
  /// Nothing for a record that gives no row.
  std::optional<Time> nextStart(const Decoder& decoder, std::string_view records, std::size_t& length);
  bool waitUntil(Time start, Feed& feed);

  std::shared_ptr<ReplayClock> clock_;
  RecordSource& source_;
  const Interruption& interruption_;
  Decoded probe_;
  Time greatest_ = kBeginning;
  bool afterJump_ = false;
};

}  // namespace nostos
