// Rows from the whole length of a stream, in bounded memory.
#pragma once

#include "apps/service/shown_stream.h"

namespace nostos {

/// Keeps every row until there are too many, and from then on an ever smaller share. Which rows those are depends on
/// their positions alone, and is irregular, so that it cannot fall in step with keys that take turns.
class RowSample {
 public:
  RowSample(ShownStream shown, std::size_t mostRows)
      : stream_(std::move(shown)), mostRows_(mostRows), kept_(stream_.info.schema) {}

  const ShownStream& stream() const { return stream_; }
  std::uint64_t total() const { return total_; }
  bool isWhole() const { return halvings_ == 0; }

  void append(const Batch& batch);
  /// The last row is always among them.
  std::vector<Batch> rows() const;

 private:
  bool keeps(std::uint64_t position) const;
  void keep(const Batch& batch, std::size_t row, std::uint64_t position);
  void halve();

  ShownStream stream_;
  std::size_t mostRows_;
  BatchBuilder kept_;
  std::vector<std::uint64_t> positions_;
  std::size_t keptBytes_ = 0;
  unsigned halvings_ = 0;
  std::uint64_t total_ = 0;
  Batch newest_;
};

}  // namespace nostos
