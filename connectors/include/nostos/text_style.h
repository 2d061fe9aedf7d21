// How results are spelt as text.
#pragma once

#include <cstdint>

namespace nostos {

struct TextStyle {
  bool intervals = false;
  bool timesAsNumbers = false;
  bool rawText = false;
};

enum class ResultFormat : std::uint8_t { Table, Csv, JsonLines };

}  // namespace nostos
