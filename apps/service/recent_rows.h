// The newest rows of a stream, and summaries of all. Followers fetch them, so the stream never waits for one.
#pragma once

#include <atomic>
#include <deque>
#include <mutex>

#include "apps/service/incident_readings.h"
#include "apps/service/summaries.h"

namespace nostos {

/// Any thread may call it.
class RecentRows {
 public:
  struct Excerpt {
    /// The positions in the stream, from 0, of the first row here and of the next to come.
    std::uint64_t first = 0;
    std::uint64_t next = 0;
    std::vector<Batch> batches;
    bool finished = false;
  };

  explicit RecentRows(ShownStream shown);

  /// As it was first planned. An edit may have changed an alert's thresholds since.
  const ShownStream& stream() const { return stream_; }
  /// Tells a stream from an earlier one of the same name, also from before a restart.
  std::uint64_t id() const { return id_; }

  /// A batch that lacks columns only goes into the summaries, and followers miss the rows up to its end.
  void append(const Batch& batch, bool finished);
  /// Someone wants all columns, for the next few seconds.
  void noteFollower() const;
  bool isFollowed() const;
  /// The rows from that position on that are still kept: at most the `most` newest.
  Excerpt since(std::uint64_t position, std::size_t most) const;
  Summaries summaries() const;
  std::vector<std::vector<std::string>> splits() const;

  /// For the readings of an alert: that alert's rows.
  void appendChanges(const Batch& batch);
  /// A JSON array with the readings around that incident, if they are kept.
  std::string excerptsText(const std::string& key, Time since) const;

 private:
  void keep(Batch batch);

  ShownStream stream_;
  std::uint64_t id_;
  mutable std::atomic<std::int64_t> followedUntil_ = 0;
  mutable std::mutex mutex_;
  std::deque<Batch> batches_;
  std::size_t keptRows_ = 0;
  std::size_t keptBytes_ = 0;
  /// Small batches are copied together, since each would cost far more than its rows.
  BatchBuilder newest_;
  std::size_t newestBytes_ = 0;
  /// Both without `newest_`.
  Summaries summaries_;
  std::optional<IncidentReadings> incidents_;
  std::uint64_t total_ = 0;
  bool finished_ = false;
};

using RecentRowsPtr = std::shared_ptr<RecentRows>;

}  // namespace nostos
