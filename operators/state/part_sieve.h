// Runs the filter that follows an exchange within one of its parts, so that only the rows which pass are rejoined. The
// filter's own node still tests those, so a batch may always be left as it is.
#pragma once

#include <absl/container/flat_hash_set.h>

#include "operators/state/gathered_output.h"
#include "runtime/backoff.h"
#include "runtime/staged_operator.h"

namespace nostos {

/// A part that can test rows before it has built all their columns.
class SiftingPart {
 public:
  virtual void siftWith(const Sifting& sifting) = 0;

 protected:
  ~SiftingPart() = default;
};

class PartSieve {
 public:
  /// With `ownsTokens` the part's tokens ascend, and it closes each. Then the closes of dropped rows go too.
  PartSieve(const Sifting& sifting, bool ownsTokens)
      : sieve_(sifting.makeSieve()), countDropped_(sifting.countDropped), ownsTokens_(ownsTokens) {}

  /// For all that the part gives, in order.
  void apply(GatheredOutput& given, bool mayDropRows);
  /// For a part that drops rows itself: the ones to keep, with the others counted. Null for all.
  const Selection* keptOf(const std::function<Batch()>& rows);

 private:
  void noteOpenRows(const Batch& all, const Selection& passing);

  Sieve sieve_;
  std::function<void(std::size_t)> countDropped_;
  bool ownsTokens_;
  /// A mean that fades.
  double passingShare_ = 0;
  Backoff backoff_;
  /// Of the tokens from this one on, only those in `passed_` have left.
  Time firstSifted_ = kInfinity;
  absl::flat_hash_set<Time> passed_;
};

}  // namespace nostos
