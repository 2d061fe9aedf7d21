// What a page gets of a stream that has run to its end: its rows, or else a sample and exact summaries.
#pragma once

#include <mutex>

#include "apps/service/incident_log.h"
#include "apps/service/incident_readings.h"
#include "apps/service/row_sample.h"
#include "apps/service/stream_tail.h"
#include "apps/service/summaries.h"

namespace nostos {

class StreamDigest {
 public:
  /// Each of the last `spans` of the stream gets a digest of its own.
  explicit StreamDigest(const ShownStream& shown, std::set<Duration> spans = {});

  void append(const Batch& batch);
  /// For the readings of an alert: that alert's rows, which may come on another thread.
  void appendChanges(const Batch& batch);
  /// A JSON object.
  std::string text() const;

 private:
  /// Members of a JSON object, with summaries unless the rows are all.
  std::string contentText(const std::vector<Batch>& rows) const;
  std::string tailsText() const;

  RowSample sample_;
  Summaries summaries_;
  std::set<Duration> spans_;
  StreamTail tail_;
  /// For an alert it takes the place of the sample, whose rows would not pair.
  std::optional<IncidentLog> incidents_;
  mutable std::mutex readingsMutex_;
  std::optional<IncidentReadings> readings_;
};

using StreamDigests = std::vector<std::shared_ptr<StreamDigest>>;

/// What a layout shows of a stream.
struct WantedStream {
  std::set<std::string> splits;
  std::set<Duration> spans;
};
using WantedStreams = std::map<std::string, WantedStream>;

/// Taps the plan's results and alerts, what its sinks read, and the streams in `wanted`.
StreamDigests tapDigests(PreparedQuery& plan, const WantedStreams& wanted = {});
/// A JSON array.
std::string digestsText(const StreamDigests& digests);

}  // namespace nostos
