// Rows that a host has as Arrow, in memory or in files that it reads for us.
#pragma once

#include <functional>
#include <mutex>
#include <set>

#include "bindings/c/boundary.h"
#include "plans/engine/arrow_columns.h"

namespace nostos::c {

using ArrowBatch = std::shared_ptr<const ArrowArray>;

/// One pass over the rows.
struct ArrowScan {
  std::vector<ArrowColumn> columns;
  /// Null at the end. Throws IoError.
  std::function<ArrowBatch()> next;

  /// Takes the stream over, even if it throws.
  static ArrowScan of(ArrowArrayStream& stream, const std::string& name);
};

/// Calls `take` for each stretch of at most a batch's rows, until that returns false.
bool forEachStretch(ArrowScan& scan,
                    const std::function<bool(const ArrowBatch&, std::int64_t first, std::int64_t count)>& take);

class ArrowTable {
 public:
  /// Gives at least the wanted columns.
  using Scanner = std::function<ArrowScan(const std::vector<ArrowColumn>& wanted)>;

  struct TimeSurvey {
    /// Why the column cannot give the starts, if it cannot.
    std::string problem;
    bool isSorted = true;
  };

  ArrowTable(std::vector<ArrowColumn> columns, Scanner scanner)
      : columns_(std::move(columns)), scanner_(std::move(scanner)) {}
  /// Holds on to all batches.
  static std::shared_ptr<ArrowTable> inMemory(ArrowScan scan);

  const std::vector<ArrowColumn>& columns() const { return columns_; }
  /// Its columns are those at these positions.
  ArrowScan scan(const std::vector<std::size_t>& wanted) const;
  /// Reads the whole column, once.
  TimeSurvey surveyTime(std::size_t column, Duration unit);

  /// An engine that takes later queries reads all columns, but only one that a query reads may fail it. Whichever of
  /// these two comes second for a column throws DataError.
  void noteRead(std::size_t column);
  void noteUnfit(std::size_t column, const std::string& cause);

 private:
  std::vector<ArrowColumn> columns_;
  Scanner scanner_;
  std::mutex mutex_;
  std::map<std::pair<std::size_t, Duration>, TimeSurvey> surveys_;
  std::set<std::size_t> read_;
  std::map<std::size_t, std::string> unfit_;
};

}  // namespace nostos::c
