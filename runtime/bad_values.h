// A source that several queries share marks a bad value in place of dropping its row, and each reader drops the rows
// with a mark in a column that its query reads. So no reader changes what another sees.
#pragma once

#include <optional>

#include "nostos/batch.h"

namespace nostos {

/// In Column::nulls.
inline constexpr std::uint8_t kBadValue = 2;

struct BadValue {
  std::size_t row;
  std::size_t column;
};

std::optional<BadValue> firstBadValue(const Batch& batch, std::span<const std::size_t> columns);
Batch withoutBadValues(const Batch& batch, std::span<const std::size_t> columns);

}  // namespace nostos
