#pragma once

#include <fmt/format.h>
#include <gmock/gmock.h>
#include <nostos/nostos.h>

namespace nostos {

inline const std::string kReadings =
    "readings = INPUT({schema=[['ts', 'StartTimestamp'], ['host', 'String'], ['v', 'Long']]})\n";
inline const std::string kSums =
    "sums = AGGREGATE({aggregations=[['SUM', 'v', 'total']]}, TIMEWINDOW({size=10, slide=10}, readings))\n";

/// Keeps each row as "start in milliseconds: values", without the Timestamps. Read it after a flush.
struct Collector {
  std::vector<std::string> rows;

  std::function<void(const Rows&)> callback() {
    return [this](const Rows& batch) {
      for (std::size_t row = 0; row < batch.size(); ++row) rows.push_back(text(batch, row));
    };
  }
  std::vector<std::string> take() { return std::exchange(rows, {}); }

  static std::string text(const Rows& batch, std::size_t row) {
    std::string line = fmt::format("{}:", batch.start(row) / kMillisecond);
    for (std::size_t i = 0; i < batch.schema().size(); ++i) {
      const Column& column = batch.column(i);
      if (column.type == Type::Timestamp) continue;
      line += column.isNull(row)            ? " null"
              : column.type == Type::String ? fmt::format(" {}", column.text(row))
              : column.type == Type::Double ? fmt::format(" {}", column.real(row))
                                            : fmt::format(" {}", column.integer(row));
    }
    return line;
  }
};

inline Timestamp milliseconds(std::int64_t count) { return {count * kMillisecond}; }

}  // namespace nostos
