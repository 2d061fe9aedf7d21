// Measures state now and then, so that the walks cost a constant for each row.
#pragma once

#include <algorithm>

#include "nostos/archive.h"

namespace nostos {

class StateGauge {
 public:
  void count(std::size_t rows) { rows_ += rows; }

  /// The nearer the state of the run, `bytes`, comes to the limit, the less it may grow unseen.
  bool isDue(std::size_t bytes, std::size_t limit) const {
    constexpr std::size_t kFewestRows = 32;
    constexpr std::size_t kMostSixteenths = 128;
    const std::size_t sixteenths =
        limit == 0 ? kMostSixteenths : std::clamp<std::size_t>(limit / (bytes + 1), 1, kMostSixteenths);
    return rows_ >= std::max(kFewestRows, cost_ * sixteenths / 16);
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
