// Reads many short numbers at once, with vector instructions that are chosen when the program runs.
#pragma once

#include <array>
#include <cstddef>
#include <cstdint>

namespace nostos {

/// Values of up to eight characters. What follows a value's text does not matter.
struct NumberRun {
  static constexpr std::size_t kMost = 128;

  std::size_t count = 0;
  alignas(64) std::array<std::uint64_t, kMost> texts;
  alignas(64) std::array<std::uint64_t, kMost> sizes;
};

/// Each writes a column's words, as readSignedDigits and readShortDecimal would, and says whether it could for all.
bool readIntegerRun(const NumberRun& run, std::int64_t* words);
bool readRealRun(const NumberRun& run, char mark, std::int64_t* words);

}  // namespace nostos
