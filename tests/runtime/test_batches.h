#pragma once

#include <vector>

#include "nostos/batch.h"

namespace nostos {

inline ColumnPtr columnOf(const std::vector<std::int64_t>& values, Type type = Type::Timestamp) {
  Column column(type);
  for (const std::int64_t value : values) column.appendInteger(value);
  return share(std::move(column));
}

/// Rows whose one column is their start.
inline Batch batchOf(const std::vector<Time>& starts, const std::vector<Time>& ends = {}) {
  if (starts.empty()) return {};
  const ColumnPtr times = columnOf(starts);
  return {{times}, times, ends.empty() ? nullptr : columnOf(ends)};
}

}  // namespace nostos
