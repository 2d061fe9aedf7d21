// One row of an alert, whose columns are `alert`, the keys, `state`, `since`, `at` and the reports.
#pragma once

#include "apps/service/time_reduction.h"

namespace nostos {

/// As a summary names the group of `count` columns from `first` on.
inline std::string keyName(const Batch& batch, std::size_t row, std::size_t first, std::size_t count) {
  std::string name;
  for (std::size_t i = 0; i < count; ++i) appendGroupName(batch.column(first + i), row, name += i > 0 ? ", " : "");
  return name;
}

struct AlertChange {
  AlertChange(const Batch& batch, std::size_t row, std::size_t keys)
      : key(keyName(batch, row, 1, keys)),
        fires(batch.column(keys + 1).text(row) == "firing"),
        since(batch.column(keys + 2).integer(row)),
        at(batch.start(row)) {}

  std::string key;
  bool fires;
  Time since;
  Time at;
};

}  // namespace nostos
