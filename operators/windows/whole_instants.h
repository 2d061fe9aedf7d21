// A row that the next one of the same instant ends does not exist. So a window whose rows end one another holds back
// the rows of the newest instant until it is over.
#pragma once

#include <algorithm>

#include "nostos/operator.h"

namespace nostos {

class WholeInstants {
 public:
  WholeInstants(const Schema& schema, const ColumnSet& kept) : held_(schema, kept) {}

  /// Calls `take(batch)` with rows such that no instant is split between calls.
  template <class Take>
  void feed(const Input& input, Take take) {
    const Batch& batch = input.batch();
    const auto rowsBefore = [&](Time time) -> std::size_t {
      return batch.empty() ? 0 : std::ranges::lower_bound(batch.starts->words, time) - batch.starts->words.begin();
    };
    const std::size_t whole = rowsBefore(input.heartbeat);
    if (held_.size() > 0 && heldInstant_ < input.heartbeat) {
      held_.appendRange(batch, 0, whole);
      take(held_.take());
    } else if (whole > 0) {
      take(batch.slice(0, whole));
    }
    held_.appendRange(batch, whole, batch.size());
    heldInstant_ = input.heartbeat;
  }

  void persist(Archive& archive) {
    if (archive.measuring()) return archive.addUnsaved(held_.size() * (held_.kept().size() + 2) * sizeof(Time));
    Batch rows = held_.take();
    archive(rows, heldInstant_);
    held_.appendRange(rows, 0, rows.size());
  }

 private:
  BatchBuilder held_;
  Time heldInstant_ = kBeginning;
};

}  // namespace nostos
