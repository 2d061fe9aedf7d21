// For windows in which all rows of a span take the start of its first: puts those rows in order of that start, ties
// in input order. Rows of the oldest open span leave at once, and hold back those of later spans.
#pragma once

#include <deque>
#include <vector>

#include "operators/state/key_table.h"
#include "operators/state/result_rows.h"
#include "operators/state/row_store.h"

namespace nostos {

class SpanBuffer {
 public:
  using SpanId = std::uint64_t;
  struct Span {
    Time start;
    /// The start of its newest row.
    Time last;
    /// Set once no more rows can join.
    Time end;
    KeyId key;
    bool ended;
  };

  SpanBuffer(const Schema& schema, const ColumnSet& kept) : rows_(schema, kept), results_(schema, kept) {}

  SpanId begin(Time start, KeyId key);
  void add(SpanId span, const Batch& batch, std::size_t row);
  void end(SpanId span, Time end);
  const Span& operator[](SpanId span) const { return spans_[span - firstSpan_]; }

  /// Emits what is in order. It calls `check(id)` for the oldest open span, which may then be ended.
  template <class Check>
  void release(Output& output, Check check) {
    for (; !spans_.empty(); spans_.pop_front(), ++firstSpan_) {
      if (!spans_.front().ended) check(firstSpan_);
      emitOldest(output);
      const Span& span = spans_.front();
      if (!span.ended) break;
      if (span.end != kInfinity && span.end > span.start) output.close(tokenOf(firstSpan_), span.end);
    }
    results_.flush(output);
  }

  Time heartbeat(Time inputHeartbeat) const { return spans_.empty() ? inputHeartbeat : spans_.front().start; }

  void persist(Archive& archive) { archive(rows_, spans_, firstSpan_, waiting_, added_); }

 private:
  struct Waiting {
    Time start;
    std::uint64_t position;
    SpanId span;
    std::uint64_t slot;
    auto operator<=>(const Waiting&) const = default;
  };

  static Time tokenOf(SpanId span) { return kFirstToken + static_cast<Time>(span); }
  void emitOldest(Output& output);

  RowStore rows_;
  std::deque<Span> spans_;
  SpanId firstSpan_ = 0;
  /// A heap with the next row to leave first.
  std::vector<Waiting> waiting_;
  std::uint64_t added_ = 0;
  ResultRows results_;
};

}  // namespace nostos
