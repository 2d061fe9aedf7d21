#include "operators/windows/span_buffer.h"

#include <algorithm>

namespace nostos {

SpanBuffer::SpanId SpanBuffer::begin(Time start, KeyId key) {
  spans_.push_back({start, start, kInfinity, key, false});
  return firstSpan_ + spans_.size() - 1;
}

void SpanBuffer::add(SpanId span, const Batch& batch, std::size_t row) {
  spans_[span - firstSpan_].last = batch.start(row);
  waiting_.push_back({(*this)[span].start, added_++, span, rows_.add(batch, row)});
  std::ranges::push_heap(waiting_, std::greater());
}

void SpanBuffer::end(SpanId span, Time end) {
  spans_[span - firstSpan_].end = end;
  spans_[span - firstSpan_].ended = true;
}

void SpanBuffer::emitOldest(Output& output) {
  for (; !waiting_.empty() && waiting_.front().start <= spans_.front().start; waiting_.pop_back()) {
    std::ranges::pop_heap(waiting_, std::greater());
    const Waiting& row = waiting_.back();
    const Span& span = (*this)[row.span];
    if (span.end > span.start) {
      rows_.appendRow(static_cast<Slot>(row.slot), results_);
      results_.appendInterval(span.start, span.ended ? span.end : tokenOf(row.span));
      results_.flushIfFull(output);
    }
    rows_.release(static_cast<Slot>(row.slot));
  }
}

}  // namespace nostos
