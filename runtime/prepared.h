// Work on a batch that was done before the batch's turn had come. See WorkAhead.
#pragma once

#include <memory>
#include <span>

#include "nostos/batch.h"

namespace nostos {

class Prepared {
 public:
  virtual ~Prepared() = default;
  /// The batches that its node will emit, as far as they are known.
  virtual std::span<const Batch> results() const { return {}; }
};

/// Whether they share all their columns.
inline bool areTheSame(const Batch& a, const Batch& b) {
  return a.starts == b.starts && a.ends == b.ends && a.columns == b.columns;
}

/// The part of a sink that can encode a batch beforehand.
class EncodesAhead {
 public:
  virtual ~EncodesAhead() = default;
  /// Any thread, beside anything. Null if it cannot.
  virtual std::unique_ptr<Prepared> encode(const Batch& batch) = 0;
  /// Comes right before that batch is written.
  virtual void expect(std::unique_ptr<Prepared> encoded) = 0;
};

}  // namespace nostos
