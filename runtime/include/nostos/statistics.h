// Figures about a run, which can be read while it goes on.
#pragma once

#include <cstdint>
#include <string>
#include <vector>

#include "nostos/time.h"

namespace nostos {

/// Counts of durations in buckets that are an eighth of a doubling wide.
class LatencyHistogram {
 public:
  void add(Duration latency, std::uint64_t times);

  std::uint64_t count() const { return count_; }
  Duration min() const { return min_; }
  Duration max() const { return max_; }
  double mean() const { return count_ == 0 ? 0 : sum_ / static_cast<double>(count_); }
  /// The upper edge of the bucket that holds this quantile, from 0 to 1.
  Duration quantile(double fraction) const;
  /// How many lie in the buckets that end at or below `limit`.
  std::uint64_t countUpTo(Duration limit) const;
  /// What was added after `earlier` was copied from this one. The extremes stay those of the whole.
  LatencyHistogram since(const LatencyHistogram& earlier) const;

 private:
  std::vector<std::uint64_t> buckets_;
  std::uint64_t count_ = 0;
  double sum_ = 0;
  Duration min_ = 0;
  Duration max_ = 0;
};

struct SourceCounts {
  /// Accepted rows.
  std::uint64_t rows = 0;
  std::uint64_t late = 0;
  std::uint64_t malformed = 0;
  /// Rows that end no later than they start, and so do not exist.
  std::uint64_t empty = 0;
  std::uint64_t bytesRead = 0;
  /// Zero if unknown.
  std::uint64_t bytesTotal = 0;
};

/// What else a source has met in this run.
struct SourceDetails {
  /// Messages that are known to be gone, such as those that a broker no longer had.
  std::uint64_t lost = 0;
  /// Messages that are meant to give no row, such as tombstones.
  std::uint64_t ignored = 0;
  /// Rows that start at their arrival, as their own time was missing or beyond `maxSkew`.
  std::uint64_t skewed = 0;
  /// Rows that wait until no earlier one can come.
  std::uint64_t held = 0;
  /// Markers such as NA that were read as null.
  std::uint64_t nullMarkers = 0;
  /// The `lateness` with which no row would have been late for being behind.
  Duration neededLateness = 0;
  /// If the time was inferred, its column and spelling, as in "'ts' (ISO 8601)".
  std::string timeReading;
  /// The least and the greatest start. Both are kBeginning without a row.
  Time firstStart = kBeginning;
  Time lastStart = kBeginning;
};

struct NodeStatistics {
  enum class Role : std::uint8_t { Source, Operator, Sink };

  std::uint64_t id = 0;
  Role role = Role::Operator;
  /// A source's name, or the label of an operator or sink.
  std::string name;
  std::string kind;
  std::vector<std::uint64_t> inputs;

  std::uint64_t rowsIn = 0;
  /// The parts of `rowsIn`, in the order of `inputs`.
  std::vector<std::uint64_t> rowsByInput;
  std::uint64_t rowsOut = 0;
  /// Rows that an operator dropped as out of order.
  std::uint64_t late = 0;
  /// Values that became null through an overflow or a failed conversion.
  std::uint64_t failedValues = 0;
  /// Rows that a sink gave up on, or passed over while its query was paused.
  std::uint64_t undelivered = 0;
  /// Why a sink last failed to deliver.
  std::string problem;
  /// How long a sink has been waiting in its present delivery.
  Duration blockedFor = 0;
  /// The error that ended this node's work, if any.
  std::string failure;
  Duration busy = 0;
  /// The part of a source's busy time that is spread over the threads.
  Duration decoding = 0;
  std::size_t stateBytes = 0;
  std::size_t queuedMessages = 0;
  Time heartbeat = kBeginning;
  /// How far that is behind the newest time at the sources upstream. kInfinity while it has promised nothing.
  Duration heartbeatLag = 0;
  /// For a node with several inputs, the source that is holding its time back.
  std::string waitingFor;

  SourceCounts source;
  /// For a sink: from the arrival of the last event that a row needed until the row was delivered.
  LatencyHistogram latency;
  SourceDetails details;
};

}  // namespace nostos
