#include "runtime/close_relay.h"

#include <absl/container/flat_hash_map.h>

#include <algorithm>

namespace nostos {

std::vector<Close> CloseRelay::release(Time heartbeat, std::span<Batch> batches) {
  if (pending_.empty()) return {};
  if (!std::exchange(sorted_, true)) std::ranges::stable_sort(pending_, {}, &Close::end);
  const auto later = std::ranges::upper_bound(pending_, heartbeat, {}, &Close::end);
  std::vector<Close> released(pending_.begin(), later);
  pending_.erase(pending_.begin(), later);
  for (Batch& batch : batches) writeEnds(batch, released);
  return released;
}

void writeEnds(Batch& batch, std::span<const Close> closes) {
  if (closes.empty() || !batch.ends) return;
  // Tokens mostly ascend, so that closes are for older rows than these.
  const Time greatest = std::ranges::max(closes, {}, &Close::token).token;
  if (std::ranges::none_of(batch.ends->words, [&](Time end) { return isOpen(end) && end <= greatest; })) return;
  absl::flat_hash_map<Time, Time> ends(closes.size());
  for (const Close& close : closes) ends.emplace(close.token, close.end);
  Column written = *batch.ends;
  for (Time& end : written.words) {
    if (!isOpen(end)) continue;
    if (const auto found = ends.find(end); found != ends.end()) end = found->second;
  }
  batch.ends = share(std::move(written));
}

}  // namespace nostos
