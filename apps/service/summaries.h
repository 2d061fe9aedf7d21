// A stream's reductions by time, one for each way in which its rows can be split, and their JSON.
#pragma once

#include <set>

#include "apps/service/shown_stream.h"
#include "apps/service/time_reduction.h"

namespace nostos {

struct SummaryRequest {
  /// Names of columns. With no `columns` it gives all, and likewise with no `groups`.
  std::vector<std::string> by{};
  std::set<std::string> columns{};
  std::set<std::string> groups{};
  Time from = kBeginning;
  Time to = kInfinity;
  std::size_t buckets = 1000;
};

class Summaries {
 public:
  Summaries(const ShownStream& stream, TimeReduction::Detail detail);

  void append(const Batch& batch);
  /// The column names of each split that still covers every row.
  std::vector<std::vector<std::string>> splits() const;
  /// Throws UsageError unless `request.by` is among `splits`.
  std::string text(const SummaryRequest& request) const;

 private:
  std::vector<std::string> namesOf(const std::vector<std::size_t>& columns) const;

  std::vector<std::string> headers_;
  std::vector<TimeReduction> reductions_;
  /// For each column, the rows that came without it.
  std::vector<std::uint64_t> undecoded_;
};

}  // namespace nostos
