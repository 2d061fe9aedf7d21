// Turns rows as they arrive at a source into an ordered stream, and decides which of them are late.
#pragma once

#include <algorithm>
#include <atomic>
#include <functional>
#include <span>
#include <string>
#include <vector>

#include "connectors/sources/reorder_buffer.h"
#include "connectors/sources/source_description.h"
#include "nostos/format.h"
#include "runtime/source.h"

namespace nostos {

/// Rows in order of arrival, which have not been judged yet.
struct ArrivedRows {
  Batch batch;
  /// Whether they are known to be sound among themselves, so that only rows before them can make any late.
  bool rise = false;
};

/// Emits rows on port 0, late rows on port 1 and malformed records on port 2. What it emits does not depend on how the
/// input is divided among calls. Only `arrive`, `counts` and `details` may be called beside another member.
class OrderPolicy {
 public:
  /// `used` says which columns are read from each port.
  OrderPolicy(const SourceDescription& source, const std::vector<ColumnSet>& used);

  /// The columns that `accept` needs.
  const ColumnSet& needed() const { return needed_; }

  ArrivedRows arrive(std::vector<ColumnPtr> columns, std::size_t rows) const;
  /// Throws DataError, before taking any row, if a start is null or a time is no instant.
  void accept(ArrivedRows arrived, Output& output, std::span<const MalformedRecord> malformed = {});
  /// Takes a heartbeat from a host or a clock. Rows that start before it are late from now on.
  void advance(Time heartbeat, Output& output);
  using Sieve = std::function<Batch(const Batch&)>;
  /// History has stood for the time before `until`. From now on only what `withoutRepeats` leaves is judged.
  void followHistory(Time until, Sieve withoutRepeats) {
    historyUntil_ = until;
    withoutRepeats_ = std::move(withoutRepeats);
  }
  /// Emits what was held back.
  void finish(Output& output);

  bool holdsRows() const { return source_.lateness > 0 || waiting_.earliest() != kInfinity; }
  Time heartbeat() const { return std::min(lateBefore(), waiting_.earliest()); }
  Time latest() const { return std::max({greatest_, promised_, shifted(historyUntil_, -1)}); }
  SourceCounts counts() const { return {.rows = rows_, .late = late_, .malformed = malformed_, .empty = empty_}; }
  SourceDetails details() const;
  /// Why a row was late since the last call, or nothing.
  std::string takeLateCause();
  /// The source may have another `lateness` or other columns by the time that it is loaded.
  void persist(Archive& archive);

 private:
  Time lateBefore() const;
  Batch withIntervals(std::vector<ColumnPtr> columns, std::size_t rows) const;
  bool rises(const Batch& batch) const;
  bool followsInOrder(const Batch& batch) const;
  void checkTimes(const Batch& batch) const;
  bool isJump(Time start) const;
  /// Where a row on port 1 or 2 starts.
  Time sideStart() const { return std::max({greatest_, lateBefore(), historyUntil_}); }

  bool judge(const Batch& batch, std::uint32_t row, Output& output);
  void believeSuspect(Output& output);
  void addLate(const Batch& batch, std::size_t row, bool jumped);
  void addMalformed(const MalformedRecord& record);
  void emitRows(Batch batch, Output& output);
  void pass(const Batch& batch, std::span<const std::uint32_t> rows, Output& output);
  void release(Time through, Output& output);

  SourceDescription source_;
  ColumnSet needed_;

  Time greatest_ = kBeginning;
  Time promised_ = kBeginning;
  Time historyUntil_ = kBeginning;
  Sieve withoutRepeats_;
  ReorderBuffer waiting_;
  /// A row that jumped ahead, until the next one shows whether the gap is real.
  Batch suspect_;

  struct LateRow {
    Time start;
    /// What it was behind, or what it had jumped from.
    Time sourceTime;
    bool jumped;
    bool behindClock;
  };
  std::optional<LateRow> untoldLate_;
  std::atomic<Duration> neededLateness_ = 0;
  std::atomic<Time> firstStart_ = kBeginning;
  std::atomic<Time> lastStart_ = kBeginning;

  Selection accepted_;
  BatchBuilder lateRows_;
  BatchBuilder malformedRows_;
  std::atomic<std::uint64_t> rows_ = 0;
  std::atomic<std::uint64_t> late_ = 0;
  std::atomic<std::uint64_t> malformed_ = 0;
  std::atomic<std::uint64_t> empty_ = 0;
  std::atomic<std::uint64_t> held_ = 0;
};

}  // namespace nostos
