// The rows of a stream's last so many seconds, which are known only once it has ended.
#pragma once

#include <deque>
#include <optional>

#include "nostos/batch.h"

namespace nostos {

class StreamTail {
 public:
  struct Part {
    /// It has the rows that start later.
    Time after;
    std::vector<Batch> batches{};
  };

  explicit StreamTail(Duration longest) : longest_(longest) {}

  void append(const Batch& batch);
  /// Nothing if its rows were too many to hold, or have no time.
  std::optional<Part> last(Duration span) const;

 private:
  Duration longest_;
  std::deque<Batch> batches_;
  std::size_t bytes_ = 0;
  Time droppedUpTo_ = kBeginning;
};

}  // namespace nostos
