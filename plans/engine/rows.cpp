#include "nostos/rows.h"

#include <algorithm>

#include "nostos/call.h"

namespace nostos {

const Column& Rows::column(std::string_view name) const {
  try {
    return column(findColumn(schema(), name, {}));
  } catch (const PlanError& error) {
    throw UsageError(error.what());
  }
}

Rows Rows::startingIn(Time from, Time until) const {
  if (batch_.empty() || (start(0) >= from && start(size() - 1) < until)) return *this;
  const auto firstAt = [&](Time time) {
    return std::ranges::lower_bound(batch_.starts->words, time) - batch_.starts->words.begin();
  };
  return {origin_, batch_.slice(firstAt(from), firstAt(std::max(from, until)))};
}

Time Rows::end(std::size_t row) const {
  if (!hasEnds()) throw UsageError("the query did not ask for intervals");
  return batch_.end(row);
}

}  // namespace nostos
