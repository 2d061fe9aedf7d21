// Encoded rows that have not been sent yet.
#pragma once

#include <algorithm>
#include <vector>

#include "nostos/format.h"

namespace nostos {

class PendingBytes {
 public:
  void addHeader(std::string_view header) { bytes_ += header; }
  void addRows(Encoder& encoder, const Batch& batch, std::size_t begin, std::size_t end) {
    encoder.appendRecords(batch, begin, end, bytes_, rowEnds_);
  }

  std::string_view bytes() const { return bytes_; }
  /// The number of rows that do not lie wholly within the first `sent` bytes.
  std::size_t rowsAfter(std::size_t sent) const { return rowEnds_.end() - std::ranges::upper_bound(rowEnds_, sent); }
  void clear() {
    bytes_.clear();
    rowEnds_.clear();
  }

 private:
  std::string bytes_;
  std::vector<std::size_t> rowEnds_;
};

}  // namespace nostos
