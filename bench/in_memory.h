// Runs plans on columns that are already in memory.
#pragma once

#include <vector>

#include "bench/measure.h"
#include "nostos/engine.h"

namespace nostos::bench {

/// Each chunk is one push.
using Table = std::vector<std::vector<ColumnPtr>>;

inline constexpr std::size_t kChunkRows = 8192;

/// `word(row, column)` gives each value as a Column stores it.
Table makeTable(std::size_t rows, const std::vector<Type>& types,
                const std::function<std::int64_t(std::size_t, std::size_t)>& word);

/// Seeded readings for `kReadings`, one each microsecond, with random keys and values in [0, 1).
Table makeReadings(std::size_t rows, std::size_t keys);
inline const std::string kReadings =
    "r = INPUT({baseTimeUnit='MICROSECONDS', schema=[['ts', 'StartTimestamp'], ['k', 'Long'], ['v', 'Double']]})\n";

/// Times pushing the tables in this order and draining. The answer is the sum of `digest`, or else the number of rows.
Timing runInMemory(const std::vector<std::string>& queries,
                   const std::vector<std::pair<std::string, const Table*>>& inputs, std::size_t threads,
                   const std::function<double(const Rows&)>& digest = {});

}  // namespace nostos::bench
