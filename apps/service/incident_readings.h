// The readings around an alert's incidents, which outlast the rows that are kept anyway.
#pragma once

#include <deque>

#include "apps/service/shown_stream.h"

namespace nostos {

/// An incident is known only after its readings, so the newest of them wait. When one leaves, the incidents of its key
/// take it if it is within their own length, or a minute, of them.
class IncidentReadings {
 public:
  /// Which incidents stay, once there are too many.
  enum class Keep : std::uint8_t { First, Newest };

  IncidentReadings(const ShownStream& readings, Keep keep);

  void appendReadings(const Batch& batch);
  /// Rows of the alert itself.
  void appendChanges(const Batch& batch);
  /// A copy with only the incidents of that key which began in the millisecond of `since`.
  IncidentReadings only(const std::string& key, Time since) const;
  /// A JSON array.
  std::string text() &&;

 private:
  struct Excerpt {
    std::string key;
    Time since;
    Time from;
    /// Infinite while it fires.
    Time to;
    BatchBuilder rows;
    std::size_t bytes = 0;
    bool isCut = false;
  };

  void releaseOldest();
  void dropExcess();

  StreamInfo info_;
  std::size_t keys_;
  Keep keep_;
  std::deque<Batch> waiting_;
  std::size_t waitingBytes_ = 0;
  std::deque<Excerpt> excerpts_;
  std::size_t excerptBytes_ = 0;
  bool isFull_ = false;
};

}  // namespace nostos
