// A large backlog is copied into large blocks. Those get huge pages, which the system hands out several times faster
// than the small pages of the batches, and the batches' memory is used again.
#include "bindings/c/inbox.h"

#include <algorithm>

namespace nostos::c {
namespace {

constexpr std::size_t kLargeBacklog = std::size_t{1} << 17;
constexpr std::size_t kBytesOfBlock = std::size_t{64} << 20;

}  // namespace

void Inbox::setNone(Rows none) {
  const std::scoped_lock lock(mutex_);
  none_ = std::move(none);
}

void Inbox::add(const Rows& rows) {
  const std::scoped_lock lock(mutex_);
  const std::size_t width = rows.schema().size();
  if (waiting_.empty() || &waiting_.back().schema() != &rows.schema() || rows.hasEnds() || width == 0) {
    finishBlock();
    backlog_ = 0;
  }
  if (std::exchange(backlog_, backlog_ + rows.size()) < kLargeBacklog) {
    waiting_.push_back(rows);
    filled_.notify_all();
    return;
  }
  const std::size_t blockRows = kBytesOfBlock / sizeof(std::int64_t) / width;
  const auto isFull = [&](const Column& column) {
    return column.size() + rows.size() > blockRows || column.chars.size() > kBytesOfBlock;
  };
  if (std::ranges::any_of(block_, isFull)) finishBlock();
  while (block_.size() < width) block_.emplace_back(rows.column(block_.size()).type).words.reserve(blockRows);
  for (std::size_t i = 0; i < width; ++i) block_[i].appendRange(rows.column(i), 0, rows.size());
}

void Inbox::finishBlock() {
  if (block_.empty()) return;
  Batch batch;
  for (Column& column : std::exchange(block_, {})) batch.columns.push_back(share(std::move(column)));
  // Rows without intervals never show their starts to a host, so any column can give the size.
  batch.starts = batch.columns[0];
  waiting_.push_back(waiting_.back().holding(std::move(batch)));
}

bool Inbox::await(Duration patience) {
  std::unique_lock lock(mutex_);
  const std::chrono::nanoseconds bounded(std::min(patience, 36'500 * kDay));
  return filled_.wait_for(lock, bounded, [&] { return !waiting_.empty(); });
}

std::vector<Rows> Inbox::take() {
  const std::scoped_lock lock(mutex_);
  if (waiting_.empty()) return {none_};
  finishBlock();
  const auto end =
      std::ranges::find_if(waiting_, [&](const Rows& rows) { return &rows.schema() != &waiting_[0].schema(); });
  std::vector<Rows> taken(waiting_.begin(), end);
  waiting_.erase(waiting_.begin(), end);
  return taken;
}

}  // namespace nostos::c
