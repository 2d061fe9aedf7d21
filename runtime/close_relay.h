// Keeps closes in step with rows that were delayed or regrouped on their way.
#pragma once

#include <deque>
#include <span>
#include <vector>

#include "nostos/archive.h"
#include "nostos/batch.h"

namespace nostos {

class CloseRelay {
 public:
  void add(Close close) {
    sorted_ = sorted_ && (pending_.empty() || pending_.back().end <= close.end);
    pending_.push_back(close);
  }

  /// Returns the closes up to `heartbeat`, whose rows have all gone or are in `batches`. Those in `batches` get their
  /// ends written in, so a reader never meets a close before its row.
  std::vector<Close> release(Time heartbeat, std::span<Batch> batches);

  void persist(Archive& archive) { archive(pending_, sorted_); }

 private:
  /// Closes nearly always come in order of their ends, so they are sorted only when they did not.
  std::deque<Close> pending_;
  bool sorted_ = true;
};

/// Gives the open rows in `batch` the ends that `closes` name.
void writeEnds(Batch& batch, std::span<const Close> closes);

}  // namespace nostos
