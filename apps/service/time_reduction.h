// All rows of a stream as buckets of time, in bounded memory. Figures stay exact, and only the buckets grow wider.
//
// A bucket is a run of consecutive rows, with the count, sum, least, greatest and latest value of each column in each
// group. Past the bound, neighbours are merged while they fit a width, so a gap that is wider than that stays a gap:
//
//     buckets   [1..2] [3..4] [5..6]        [40..41] [42..43]
//     width 4   [1..4]        [5..6]        [40..43]
#pragma once

#include <limits>
#include <map>
#include <string>
#include <unordered_map>
#include <vector>

#include "nostos/batch.h"

namespace nostos {

/// Spelt as in a row's JSON, by which a page finds the group.
void appendGroupName(const Column& column, std::size_t row, std::string& name);

class TimeReduction {
 public:
  enum class Detail : std::uint8_t { Even, FinerWhenNewer };

  /// Of the values that are neither null, infinite nor NaN.
  struct Figures {
    std::uint64_t count = 0;
    double sum = 0;
    double least = std::numeric_limits<double>::infinity();
    double greatest = -std::numeric_limits<double>::infinity();
    double latest = 0;

    void add(const Figures& later);
  };
  /// One group's rows in one bucket.
  struct Entry {
    std::uint32_t bucket;
    std::uint32_t group;
    std::uint64_t rows = 0;
  };
  /// The starts of its first and last row.
  struct Bucket {
    Time first;
    Time last;
  };

  static constexpr std::size_t kMostFigures = 100'000;

  /// The rows are grouped by the columns `split`, and `values` are numbers or Booleans.
  TimeReduction(std::vector<std::size_t> split, std::vector<std::size_t> values, Detail detail,
                std::size_t mostFigures = kMostFigures);

  /// It passes over columns that are missing, and over the rows if one of `split` is.
  void append(const Batch& batch);
  /// False once there are too many groups to bound, after which it holds nothing.
  bool isKept() const { return isKept_; }
  /// The buckets that reach into these times, merged into about that many.
  TimeReduction between(Time from, Time to, std::size_t buckets) const;

  const std::vector<std::size_t>& split() const { return split_; }
  const std::vector<std::size_t>& values() const { return values_; }
  /// Each group's number by its name, which is its values with ", " between them.
  const std::map<std::string, std::uint32_t, std::less<>>& groups() const { return groups_; }
  const std::vector<Bucket>& buckets() const { return content_.buckets; }
  /// In the order of their buckets.
  const std::vector<Entry>& entries() const { return content_.entries; }
  /// One for each of `values`.
  std::span<const Figures> figuresOf(std::size_t entry) const {
    return {content_.figures.data() + entry * values_.size(), values_.size()};
  }

 private:
  struct Content {
    void open(Time first);
    /// In the last bucket.
    std::size_t entryFor(std::uint32_t group, std::size_t width);

    std::vector<Bucket> buckets;
    std::vector<Entry> entries;
    std::vector<Figures> figures;
    /// Stale if it is before `firstOpenEntry`.
    std::vector<std::ptrdiff_t> entryOfGroup;
    std::size_t firstOpenEntry = 0;
    std::uint64_t openRows = 0;
  };

  std::size_t costOf(std::size_t entries) const { return entries * (values_.size() + 1); }
  bool beginsBucket(Time start);
  std::uint32_t groupOf(const Batch& batch, std::size_t row);
  /// Each takes some rows from `first` on, and returns the next.
  std::size_t appendRun(const Batch& batch, std::size_t first);
  std::size_t appendInGroups(const Batch& batch, std::size_t first);
  template <class Width>
  Content merged(Time from, Time to, Width widthAt) const;
  void coarsen();

  std::vector<std::size_t> split_;
  std::vector<std::size_t> values_;
  Detail detail_;
  std::size_t mostFigures_;
  bool isKept_ = true;
  std::map<std::string, std::uint32_t, std::less<>> groups_;
  std::unordered_map<std::string, std::uint32_t> hashedGroups_;
  Content content_;
  std::size_t rows_ = 0;
  std::size_t fewestRows_ = 0;
  std::uint64_t lastGap_ = 0;
  /// Into how many widths the last coarsening cut the whole time, or a bucket's age.
  double parts_;
  std::vector<std::size_t> entryOfRow_;
  std::string name_;
};

}  // namespace nostos
