// Builds output rows that may leave before their end is known.
#pragma once

#include "nostos/operator.h"

namespace nostos {

/// Stands for "no open row" where a token is expected.
inline constexpr Time kNoToken = 0;

class ResultRows : public BatchBuilder {
 public:
  using BatchBuilder::BatchBuilder;

  /// Appends the interval of an open row and returns its token.
  Time open(Time start) {
    const Time token = firstToken_ + static_cast<Time>(size());
    appendInterval(start, token);
    return token;
  }
  /// A row that has not left yet simply gets its end.
  void close(Time token, Time end, Output& output) {
    if (token >= firstToken_) {
      setEnd(token - firstToken_, end);
    } else {
      output.close(token, end);
    }
  }

  /// `extra`, if any, becomes a last column.
  void flush(Output& output, ColumnPtr extra = nullptr) {
    if (size() == 0) return;
    firstToken_ += static_cast<Time>(size());
    Batch batch = take();
    if (extra) batch.columns.push_back(std::move(extra));
    output.emit(std::move(batch));
  }
  void flushIfFull(Output& output) {
    if (size() >= output.batchRows()) flush(output);
  }

  void persist(Archive& archive) { archive(firstToken_); }

 private:
  Time firstToken_ = kFirstToken;
};

}  // namespace nostos
