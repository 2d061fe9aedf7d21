#include "apps/service/incident_readings.h"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>
#include <unordered_map>

#include "apps/service/alert_change.h"
#include "apps/service/json.h"

namespace nostos {
namespace {

constexpr std::size_t kMostWaitingBytes = std::size_t{16} << 20U;
constexpr std::size_t kMostExcerpts = 1000;
constexpr std::size_t kMostExcerptBytes = std::size_t{2} << 20U;
constexpr std::size_t kMostRowsOfExcerpt = 2000;

/// Stops at the ends of time.
Time shifted(Time time, double by) {
  constexpr double kFarthest = 9e18;
  const double result = static_cast<double>(time) + by;
  if (std::abs(result) < kFarthest && std::abs(by) < kFarthest) return time + static_cast<Duration>(by);
  return by < 0 ? kBeginning : kInfinity;
}

}  // namespace

IncidentReadings::IncidentReadings(const ShownStream& readings, Keep keep)
    : info_(readings.info), keys_(readings.keysOfReadings.value_or(0)), keep_(keep) {}

void IncidentReadings::appendReadings(const Batch& batch) {
  if (batch.empty()) return;
  waitingBytes_ += heldBytes(waiting_.emplace_back(batch));
  while (waitingBytes_ > kMostWaitingBytes) releaseOldest();
}

void IncidentReadings::appendChanges(const Batch& batch) {
  for (std::size_t row = 0; row < batch.size(); ++row) {
    const AlertChange change(batch, row, keys_);
    const double length = static_cast<double>(change.at) - static_cast<double>(change.since);
    const double margin = std::max(length, static_cast<double>(kMinute));
    const Time from = shifted(change.since, -margin);
    if (change.fires) {
      if (!isFull_) excerpts_.push_back({change.key, change.since, from, kInfinity, BatchBuilder(info_.schema)});
      dropExcess();
      continue;
    }
    const auto open = std::find_if(excerpts_.rbegin(), excerpts_.rend(), [&](const Excerpt& each) {
      return each.since == change.since && each.key == change.key;
    });
    if (open == excerpts_.rend()) continue;
    open->from = from;
    open->to = shifted(change.at, margin);
  }
}

void IncidentReadings::releaseOldest() {
  const Batch batch = std::move(waiting_.front());
  waiting_.pop_front();
  waitingBytes_ -= heldBytes(batch);
  std::unordered_map<std::string, std::vector<Excerpt*>> takers;
  for (Excerpt& each : excerpts_) {
    if (!each.isCut && each.from <= batch.start(batch.size() - 1) && each.to >= batch.start(0))
      takers[each.key].push_back(&each);
  }
  for (std::size_t row = 0; row < batch.size() && !takers.empty(); ++row) {
    const auto found = takers.find(keyName(batch, row, 0, keys_));
    if (found == takers.end()) continue;
    for (Excerpt* each : found->second) {
      if (batch.start(row) < each->from || batch.start(row) > each->to) continue;
      each->isCut = each->rows.size() == kMostRowsOfExcerpt;
      if (each->isCut) continue;
      each->rows.appendRange(batch, row, row + 1);
      each->bytes += rowBytes(batch, row);
      excerptBytes_ += rowBytes(batch, row);
    }
  }
  dropExcess();
}

void IncidentReadings::dropExcess() {
  while (excerpts_.size() > kMostExcerpts || excerptBytes_ > kMostExcerptBytes) {
    isFull_ = keep_ == Keep::First;
    const auto leaving = isFull_ ? excerpts_.end() - 1 : excerpts_.begin();
    excerptBytes_ -= leaving->bytes;
    excerpts_.erase(leaving);
  }
}

IncidentReadings IncidentReadings::only(const std::string& key, Time since) const {
  IncidentReadings part({.info = info_, .keysOfReadings = keys_}, keep_);
  part.waiting_ = waiting_;
  part.waitingBytes_ = waitingBytes_;
  for (const Excerpt& each : excerpts_) {
    if (each.key != key || floorDivide(each.since, kMillisecond) != floorDivide(since, kMillisecond)) continue;
    part.excerptBytes_ += part.excerpts_.emplace_back(each).bytes;
  }
  return part;
}

std::string IncidentReadings::text() && {
  while (!waiting_.empty()) releaseOldest();
  std::vector<std::string> texts;
  texts.reserve(excerpts_.size());
  for (Excerpt& each : excerpts_) {
    texts.push_back(fmt::format(R"({{"key":{},"since":{},"cut":{},{}}})", jsonString(each.key),
                                floorDivide(each.since, kMillisecond), each.isCut,
                                rowMembers(info_, {each.rows.take()})));
  }
  return fmt::format("[{}]", fmt::join(texts, ","));
}

}  // namespace nostos
