// Measures state now and then, so that the walks cost a constant for each row.
#pragma once

#include <algorithm>

#include "nostos/archive.h"

namespace nostos {

class StateGauge {
 public:
  void count(std::size_t rows) { rows_ += rows; }

  /// It looks more often once the state of the run, `bytes`, comes near the limit.
  bool isDue(std::size_t bytes, std::size_t limit) const {
    constexpr std::size_t kFewestRows = 32;
    return rows_ >= std::max(kFewestRows, limit != 0 && bytes > limit / 8 ? cost_ / 16 : 8 * cost_);
  }

  std::size_t measure(auto& state) {
    Archive archive = Archive::measure();
    state.persist(archive);
    rows_ = 0;
    cost_ = archive.pieces();
    return archive.bytes();
  }

 private:
  std::size_t rows_ = 0;
  std::size_t cost_ = 0;
};

}  // namespace nostos
