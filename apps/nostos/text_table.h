// A few rows that the command itself makes up, as text.
#pragma once

#include <optional>
#include <string>
#include <vector>

#include "nostos/types.h"

namespace nostos {

/// Nothing for null.
using Cell = std::optional<std::string>;
using TextRow = std::vector<std::string>;

/// A Double keeps twelve digits.
Cell valueText(const Value& value);
std::string csvField(const Cell& cell);
/// One line for each row, with the columns below each other.
std::vector<std::string> alignedLines(const std::vector<TextRow>& rows);

}  // namespace nostos
