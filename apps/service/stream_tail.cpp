#include "apps/service/stream_tail.h"

#include "apps/service/shown_stream.h"

namespace nostos {
namespace {

Time lastStartOf(const Batch& batch) { return batch.start(batch.size() - 1); }

Time spanBefore(Time time, Duration span) { return time < kBeginning + span ? kBeginning : time - span; }

}  // namespace

void StreamTail::append(const Batch& batch) {
  constexpr std::size_t kMostTailBytes = std::size_t{64} << 20U;
  if (batch.empty() || longest_ == 0) return;
  bytes_ += heldBytes(batches_.emplace_back(batch));
  const Time after = spanBefore(lastStartOf(batch), longest_);
  while (batches_.size() > 1 && (bytes_ > kMostTailBytes || lastStartOf(batches_.front()) <= after)) {
    droppedUpTo_ = lastStartOf(batches_.front());
    bytes_ -= heldBytes(batches_.front());
    batches_.pop_front();
  }
}

std::optional<StreamTail::Part> StreamTail::last(Duration span) const {
  if (batches_.empty()) return std::nullopt;
  Part part{spanBefore(lastStartOf(batches_.back()), span)};
  if (!isInstant(part.after) || part.after < droppedUpTo_) return std::nullopt;
  for (const Batch& batch : batches_) {
    std::size_t first = 0;
    while (first < batch.size() && batch.start(first) <= part.after) ++first;
    if (first < batch.size()) part.batches.push_back(batch.slice(first, batch.size()));
  }
  return part;
}

}  // namespace nostos
