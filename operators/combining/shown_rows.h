// For operators that show an input row during some parts of its interval: turns those changes into open rows.
#pragma once

#include <algorithm>
#include <vector>

#include "operators/state/chains.h"
#include "operators/state/result_rows.h"

namespace nostos {

class ShownRows {
 public:
  ShownRows(const Schema& schema, const ColumnSet& kept) : results_(schema, kept) {}

  /// A new row has taken this slot. It is hidden.
  void add(Slot slot) { entryFor(rows_, slot) = {.position = added_++}; }
  void show(Slot slot, bool shown) {
    Row& row = rows_[slot];
    if (row.shown == shown) return;
    row.shown = shown;
    changed_.push_back(slot);
  }

  bool isSettled() const { return changed_.empty(); }
  /// Shows a row for all of its interval, which is known.
  void pass(const Batch& batch, std::size_t row) {
    for (const std::size_t column : results_.kept()) results_.column(column).appendRow(batch.column(column), row);
    results_.appendInterval(batch.start(row), batch.end(row));
  }

  /// Opens and closes output rows at an instant, ties in input order. A slot may be reused only after this.
  void settle(Time instant, const RowStore& store, Output& output) {
    std::ranges::sort(changed_, {}, [&](Slot slot) { return rows_[slot].position; });
    for (const Slot slot : changed_) {
      Row& row = rows_[slot];
      if (!row.shown && row.token != kNoToken) results_.close(std::exchange(row.token, kNoToken), instant, output);
    }
    for (const Slot slot : changed_) {
      Row& row = rows_[slot];
      if (!row.shown || row.token != kNoToken) continue;
      store.appendRow(slot, results_);
      row.token = results_.open(instant);
    }
    changed_.clear();
    results_.flushIfFull(output);
  }
  void flush(Output& output) { results_.flush(output); }

  void persist(Archive& archive) { archive(rows_, changed_, added_, results_); }

 private:
  struct Row {
    std::uint64_t position = 0;
    Time token = kNoToken;
    bool shown = false;
  };

  std::vector<Row> rows_;
  std::vector<Slot> changed_;
  std::uint64_t added_ = 0;
  ResultRows results_;
};

}  // namespace nostos
