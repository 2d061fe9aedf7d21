#include "operators/state/held_rows.h"

#include <algorithm>

namespace nostos {
namespace {

struct RowsOfBatch {
  Batch batch;
  std::size_t begin;
  std::size_t end;
};

/// `pick` gives a column of a batch. The batches of one part all lack the same ones.
ColumnPtr endToEnd(std::span<const RowsOfBatch> pieces, const auto& pick) {
  const ColumnPtr& first = pick(pieces[0].batch);
  if (!first || (pieces.size() == 1 && pieces[0].end - pieces[0].begin == first->size())) return first;
  Column all(first->type);
  for (const RowsOfBatch& piece : pieces) all.appendRange(*pick(piece.batch), piece.begin, piece.end);
  return share(std::move(all));
}

}  // namespace

void HeldRows::release(std::span<PartRows> parts, Time limit) {
  queues_.resize(parts.size());
  for (std::size_t part = 0; part < parts.size(); ++part) {
    Batch& rows = parts[part].given.rows;
    if (!rows.empty()) bytes_ += queues_[part].batches.emplace_back(std::move(rows)).bytes();
    rows = takeBefore(queues_[part], limit);
  }
}

void HeldRows::persist(Archive& archive) {
  archive(queues_);
  if (!archive.loading()) return;
  for (const Queue& queue : queues_) {
    for (const Batch& batch : queue.batches) bytes_ += batch.bytes();
  }
}

Batch HeldRows::takeBefore(Queue& queue, Time limit) {
  std::vector<RowsOfBatch> pieces;
  while (!queue.batches.empty() && queue.batches.front().start(queue.taken) < limit) {
    const Batch& first = queue.batches.front();
    const std::size_t end = std::ranges::lower_bound(first.starts->words, limit) - first.starts->words.begin();
    pieces.push_back({first, std::exchange(queue.taken, end), end});
    if (end < first.size()) break;
    bytes_ -= first.bytes();
    queue.batches.pop_front();
    queue.taken = 0;
  }
  if (pieces.empty()) return {};
  return builtBy(pieces[0].batch.columns.size(), [&](auto pick) { return endToEnd(pieces, pick); });
}

}  // namespace nostos
