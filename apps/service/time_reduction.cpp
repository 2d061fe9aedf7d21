#include "apps/service/time_reduction.h"

#include <absl/numeric/int128.h>
#include <fmt/format.h>

#include <algorithm>
#include <cmath>

#include "nostos/text.h"

namespace nostos {
namespace {

constexpr std::size_t kFewestRowsInBucket = 32;
constexpr std::size_t kFewestBuckets = 16;
/// A gap of so many times the one before may be an outage.
constexpr std::uint64_t kOutage = 8;

/// Two times can be further apart than a Duration holds.
std::uint64_t gapBetween(Time earlier, Time later) {
  return static_cast<std::uint64_t>(later) - static_cast<std::uint64_t>(earlier);
}
double distance(Time earlier, Time later) { return static_cast<double>(gapBetween(earlier, later)); }
bool mayBeOutage(std::uint64_t gap, std::uint64_t gapBefore) { return (gap - 1) / kOutage >= gapBefore; }

/// Those that are neither null, infinite nor NaN.
[[gnu::always_inline]] inline void forEachValue(const Column& column, std::size_t begin, std::size_t end, auto visit) {
  for (std::size_t row = begin; row < end; ++row) {
    const double value = column.type == Type::Double ? column.real(row) : static_cast<double>(column.integer(row));
    if (!column.isNull(row) && std::isfinite(value)) visit(row, value);
  }
}

TimeReduction::Figures figuresIn(const Column& column, std::size_t begin, std::size_t end) {
  if (column.type == Type::Double || column.hasNulls()) {
    TimeReduction::Figures figures;
    forEachValue(column, begin, end,
                 [&](std::size_t /*row*/, double value) { figures.add({1, value, value, value, value}); });
    return figures;
  }
  // Whole numbers are summed several times as fast.
  absl::int128 sum = 0;
  std::int64_t least = column.integer(begin);
  std::int64_t greatest = least;
  for (const std::int64_t value : std::span(column.words).subspan(begin, end - begin)) {
    sum += value;
    least = std::min(least, value);
    greatest = std::max(greatest, value);
  }
  return {end - begin, static_cast<double>(sum), static_cast<double>(least), static_cast<double>(greatest),
          static_cast<double>(column.integer(end - 1))};
}

}  // namespace

void appendGroupName(const Column& column, std::size_t row, std::string& name) {
  if (column.isNull(row)) {
    name += "null";
  } else if (column.type == Type::String) {
    name += column.text(row);
  } else if (column.type == Type::Boolean) {
    name += column.integer(row) != 0 ? "true" : "false";
  } else if (column.type == Type::Timestamp) {
    name += isoTimeText(column.integer(row));
  } else {
    name += column.type == Type::Double ? fmt::to_string(column.real(row)) : fmt::to_string(column.integer(row));
  }
}

void TimeReduction::Figures::add(const Figures& later) {
  if (later.count == 0) return;
  count += later.count;
  sum += later.sum;
  least = std::min(least, later.least);
  greatest = std::max(greatest, later.greatest);
  latest = later.latest;
}

void TimeReduction::Content::open(Time first) {
  buckets.push_back({first, first});
  firstOpenEntry = entries.size();
  openRows = 0;
}

std::size_t TimeReduction::Content::entryFor(std::uint32_t group, std::size_t width) {
  if (group >= entryOfGroup.size()) entryOfGroup.resize(group + 1, -1);
  if (entryOfGroup[group] < static_cast<std::ptrdiff_t>(firstOpenEntry)) {
    entryOfGroup[group] = std::ssize(entries);
    entries.push_back({static_cast<std::uint32_t>(buckets.size() - 1), group});
    figures.resize(figures.size() + width);
  }
  return entryOfGroup[group];
}

TimeReduction::TimeReduction(std::vector<std::size_t> split, std::vector<std::size_t> values, Detail detail,
                             std::size_t mostFigures)
    : split_(std::move(split)),
      values_(std::move(values)),
      detail_(detail),
      mostFigures_(mostFigures),
      parts_(static_cast<double>(mostFigures)) {}

bool TimeReduction::beginsBucket(Time start) {
  if (content_.buckets.empty()) return true;
  if (start == content_.buckets.back().last) return false;
  const std::uint64_t gap = gapBetween(content_.buckets.back().last, start);
  const std::size_t openEntries = content_.entries.size() - content_.firstOpenEntry;
  return mayBeOutage(gap, std::exchange(lastGap_, gap)) || content_.openRows >= std::max(fewestRows_, 4 * openEntries);
}

std::uint32_t TimeReduction::groupOf(const Batch& batch, std::size_t row) {
  constexpr std::size_t kMostGroups = 1000;
  constexpr std::size_t kLongestName = 200;
  name_.clear();
  for (std::size_t i = 0; i < split_.size(); ++i) {
    if (i > 0) name_ += ", ";
    appendGroupName(batch.column(split_[i]), row, name_);
  }
  if (const auto known = hashedGroups_.find(name_); known != hashedGroups_.end()) return known->second;
  const auto group = static_cast<std::uint32_t>(groups_.size());
  hashedGroups_[name_] = groups_[name_] = group;
  isKept_ = groups_.size() <= kMostGroups && name_.size() <= kLongestName &&
            costOf(groups_.size()) * kFewestBuckets <= mostFigures_;
  return group;
}

void TimeReduction::append(const Batch& batch) {
  if (batch.empty() || std::ranges::any_of(split_, [&](std::size_t column) { return !batch.columns[column]; })) return;
  // In a flood, fine buckets would only be merged again at once.
  const std::size_t bucketsWorthFilling = std::clamp<std::size_t>(mostFigures_ / costOf(4), 256, 4096);
  rows_ += batch.size();
  fewestRows_ = kFewestRowsInBucket;
  if (detail_ == Detail::FinerWhenNewer)
    fewestRows_ = std::max(fewestRows_, std::min(rows_ / bucketsWorthFilling, 4 * batch.size()));
  for (std::size_t row = 0; row < batch.size() && isKept_;) {
    row = split_.empty() ? appendRun(batch, row) : appendInGroups(batch, row);
    if (isKept_ && costOf(content_.entries.size()) > mostFigures_) coarsen();
  }
  if (isKept_) return;
  groups_.clear();
  hashedGroups_.clear();
  content_ = {};
}

std::size_t TimeReduction::appendRun(const Batch& batch, std::size_t first) {
  const Time* starts = batch.starts->words.data();
  if (beginsBucket(starts[first])) content_.open(starts[first]);
  const std::size_t full = first + fewestRows_ - std::min<std::size_t>(fewestRows_, content_.openRows);
  std::size_t end = first + 1;
  std::uint64_t lastGap = lastGap_;
  for (const std::size_t rows = batch.size(); end < rows; ++end) {
    if (starts[end] == starts[end - 1]) continue;
    const std::uint64_t gap = gapBetween(starts[end - 1], starts[end]);
    if (mayBeOutage(gap, lastGap) || end >= full) break;
    lastGap = gap;
  }
  lastGap_ = lastGap;
  content_.buckets.back().last = starts[end - 1];
  content_.openRows += end - first;
  const std::size_t entry = content_.entryFor(groups_.empty() ? groupOf(batch, first) : 0, values_.size());
  content_.entries[entry].rows += end - first;
  for (std::size_t index = 0; index < values_.size(); ++index) {
    if (!batch.columns[values_[index]]) continue;
    content_.figures[entry * values_.size() + index].add(figuresIn(batch.column(values_[index]), first, end));
  }
  return end;
}

std::size_t TimeReduction::appendInGroups(const Batch& batch, std::size_t first) {
  std::size_t end = first;
  entryOfRow_.clear();
  for (; end < batch.size() && costOf(content_.entries.size()) <= mostFigures_ && isKept_; ++end) {
    if (beginsBucket(batch.start(end))) content_.open(batch.start(end));
    content_.buckets.back().last = batch.start(end);
    ++content_.openRows;
    ++content_.entries[entryOfRow_.emplace_back(content_.entryFor(groupOf(batch, end), values_.size()))].rows;
  }
  for (std::size_t index = 0; index < values_.size(); ++index) {
    if (!batch.columns[values_[index]]) continue;
    forEachValue(batch.column(values_[index]), first, end, [&](std::size_t row, double value) {
      content_.figures[entryOfRow_[row - first] * values_.size() + index].add({1, value, value, value, value});
    });
  }
  return end;
}

template <class Width>
TimeReduction::Content TimeReduction::merged(Time from, Time to, Width widthAt) const {
  Content result;
  for (std::size_t index = 0; index < content_.entries.size(); ++index) {
    const Entry& entry = content_.entries[index];
    const Bucket& bucket = content_.buckets[entry.bucket];
    if (bucket.last < from || bucket.first > to) continue;
    const bool isNew = result.buckets.empty() || result.buckets.back().last != bucket.last;
    if (result.buckets.empty() || (isNew && distance(result.buckets.back().first, bucket.last) > widthAt(bucket)))
      result.open(bucket.first);
    result.buckets.back().last = bucket.last;
    const std::size_t target = result.entryFor(entry.group, values_.size());
    result.entries[target].rows += entry.rows;
    result.openRows += entry.rows;
    Figures* figures = result.figures.data() + target * values_.size();
    for (const Figures& later : figuresOf(index)) figures++->add(later);
  }
  return result;
}

void TimeReduction::coarsen() {
  const Time newest = content_.buckets.back().last;
  const double whole = distance(content_.buckets.front().first, newest);
  parts_ = std::min(2 * parts_, 2.0 * static_cast<double>(content_.buckets.size()));
  while (costOf(content_.entries.size()) > mostFigures_ / 2) {
    parts_ *= 0.7;
    content_ = merged(kBeginning, kInfinity, [&](const Bucket& bucket) {
      return (detail_ == Detail::Even ? whole : distance(bucket.last, newest)) / parts_;
    });
  }
}

TimeReduction TimeReduction::between(Time from, Time to, std::size_t buckets) const {
  TimeReduction part(split_, values_, detail_, mostFigures_);
  part.groups_ = groups_;
  part.content_ = merged(from, to, [](const Bucket& /*bucket*/) { return 0.0; });
  if (part.buckets().size() <= buckets) return part;
  const double width =
      distance(part.buckets().front().first, part.buckets().back().last) / static_cast<double>(buckets);
  part.content_ = part.merged(from, to, [&](const Bucket& /*bucket*/) { return width; });
  return part;
}

}  // namespace nostos
