#include "apps/service/recent_rows.h"

#include <algorithm>
#include <atomic>
#include <chrono>

#include "nostos/clock.h"

namespace nostos {
namespace {

constexpr std::size_t kMostRows = 10'000;
constexpr std::size_t kMostBytes = std::size_t{4} << 20U;
constexpr std::size_t kSmallBatch = 128;

std::atomic<std::uint64_t> lastId = std::chrono::system_clock::now().time_since_epoch() / std::chrono::microseconds(1);

}  // namespace

RecentRows::RecentRows(ShownStream shown)
    : stream_(std::move(shown)),
      id_(++lastId),
      newest_(stream_.info.schema),
      summaries_(stream_, TimeReduction::Detail::FinerWhenNewer) {
  if (stream_.keysOfReadings) incidents_.emplace(stream_, IncidentReadings::Keep::Newest);
}

void RecentRows::append(const Batch& batch, bool finished) {
  const std::scoped_lock lock(mutex_);
  finished_ = finished_ || finished;
  if (batch.empty()) return;
  total_ += batch.size();
  const bool isWhole = std::ranges::count(batch.columns, nullptr) == 0;
  const bool small = isWhole && batch.size() < kSmallBatch;
  if (small) {
    newest_.appendRange(batch, 0, batch.size());
    newestBytes_ += batch.bytes();
    if (newest_.size() < kSmallBatch && newestBytes_ < kMostBytes / 4) return;
  }
  if (newest_.size() > 0) keep(newest_.take());
  newestBytes_ = 0;
  if (isWhole && !small) keep(batch);
  if (isWhole) return;
  summaries_.append(batch);
  batches_.clear();
  keptRows_ = keptBytes_ = 0;
}

void RecentRows::noteFollower() const { followedUntil_ = steadyNow() + 10 * kSecond; }

bool RecentRows::isFollowed() const { return steadyNow() < followedUntil_; }

void RecentRows::keep(Batch batch) {
  summaries_.append(batch);
  if (incidents_) incidents_->appendReadings(batch);
  keptRows_ += batch.size();
  keptBytes_ += batch.bytes();
  batches_.push_back(std::move(batch));
  while (batches_.size() > 1 && (keptRows_ - batches_.front().size() >= kMostRows || keptBytes_ > kMostBytes)) {
    keptRows_ -= batches_.front().size();
    keptBytes_ -= batches_.front().bytes();
    batches_.pop_front();
  }
}

RecentRows::Excerpt RecentRows::since(std::uint64_t position, std::size_t most) const {
  std::unique_lock lock(mutex_);
  const std::size_t wanted = std::min({total_ - position, std::uint64_t{most}, keptRows_ + newest_.size()});
  Excerpt excerpt{.first = total_ - wanted, .next = total_, .finished = finished_};
  if (wanted == 0) return excerpt;
  std::size_t rows = newest_.size();
  if (rows > 0) excerpt.batches.push_back(BatchBuilder(newest_).take());
  for (auto batch = batches_.rbegin(); rows < wanted; ++batch) rows += excerpt.batches.emplace_back(*batch).size();
  lock.unlock();
  std::ranges::reverse(excerpt.batches);
  Batch& oldest = excerpt.batches.front();
  oldest = oldest.slice(rows - wanted, oldest.size());
  return excerpt;
}

Summaries RecentRows::summaries() const {
  noteFollower();
  std::unique_lock lock(mutex_);
  Summaries all = summaries_;
  BatchBuilder newest = newest_;
  lock.unlock();
  all.append(newest.take());
  return all;
}

void RecentRows::appendChanges(const Batch& batch) {
  const std::scoped_lock lock(mutex_);
  if (incidents_) incidents_->appendChanges(batch);
}

std::string RecentRows::excerptsText(const std::string& key, Time since) const {
  std::unique_lock lock(mutex_);
  if (!incidents_) return "[]";
  IncidentReadings wanted = incidents_->only(key, since);
  BatchBuilder newest = newest_;
  lock.unlock();
  wanted.appendReadings(newest.take());
  return std::move(wanted).text();
}

std::vector<std::vector<std::string>> RecentRows::splits() const {
  const std::scoped_lock lock(mutex_);
  return summaries_.splits();
}

}  // namespace nostos
