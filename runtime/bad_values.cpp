#include "runtime/bad_values.h"

#include <algorithm>

namespace nostos {

std::optional<BadValue> firstBadValue(const Batch& batch, std::span<const std::size_t> columns) {
  std::optional<BadValue> first;
  if (batch.empty()) return first;
  for (const std::size_t column : columns) {
    if (!batch.columns[column] || !batch.column(column).hasNulls()) continue;
    const Buffer<std::uint8_t>& flags = batch.column(column).nulls;
    const auto* found =
        static_cast<const std::uint8_t*>(std::memchr(flags.data(), kBadValue, first ? first->row : flags.size()));
    if (found != nullptr) first = {static_cast<std::size_t>(found - flags.data()), column};
  }
  return first;
}

Batch withoutBadValues(const Batch& batch, std::span<const std::size_t> columns) {
  Buffer<std::uint8_t> marks;
  marks.resize(batch.size(), 0);
  for (const std::size_t column : columns) {
    if (batch.columns[column] && batch.column(column).hasNulls())
      std::ranges::transform(marks, batch.column(column).nulls, marks.begin(), std::bit_or());
  }
  Selection sound;
  for (std::uint32_t row = 0; row < marks.size(); ++row) {
    if (marks[row] < kBadValue) sound.push_back(row);
  }
  return batch.gather(sound);
}

}  // namespace nostos
