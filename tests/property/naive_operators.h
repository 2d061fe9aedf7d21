// Each operator's definition, written down as directly as possible: whole lists in, whole lists out, no state.
#pragma once

#include <optional>

#include "tests/property/rows.h"

namespace nostos::naive {

using Bag = std::vector<Values>;
using Formula = std::function<Value(const Values&)>;

/// Applies a relational operator to the inputs' snapshots at every instant at which one of them changes.
Rows overSnapshots(const std::vector<Rows>& inputs, const std::function<Bag(const std::vector<Bag>&)>& relational);

Bag join(const Bag& left, const Bag& right, const Predicate& predicate);
Bag withPartner(const Bag& left, const Bag& right, const Predicate& predicate, bool wanted);
Bag leftJoin(const Bag& left, const Bag& right, const Predicate& predicate, std::size_t rightWidth);
Bag difference(Bag left, const Bag& right);
Bag distinct(const Bag& bag);
Bag topK(Bag bag, std::size_t k, const Formula& score, bool descending, const Columns& groupBy);

Rows select(const Rows& rows, const Predicate& predicate);
Rows map(Rows rows, const std::vector<Formula>& formulas);
/// Each row and its port, in merged order.
std::vector<std::pair<Row, std::size_t>> merged(const std::vector<Rows>& inputs);
/// Gives each row the interval that `change` leaves it with, drops the empty ones and restores the order.
Rows retimed(const Rows& rows, const std::function<void(Row&, std::size_t index)>& change);
/// The positions of the rows of `index`'s group.
std::vector<std::size_t> groupOf(const Rows& rows, std::size_t index, const Columns& groupBy);

Rows elementWindow(const Rows& rows, std::size_t size, const Columns& partition);
Rows sessionWindow(const Rows& rows, Duration threshold, std::optional<Duration> longest, const Columns& partition);
Rows predicateWindow(const Rows& rows, const Predicate& opens, const Predicate& closes, const Columns& partition,
                     bool sameStart);
Rows timeout(const Rows& rows, Duration after, const Columns& groupBy, Time lastSourceTime);
Rows changeDetect(const Rows& rows, std::size_t column, double tolerance, const Columns& groupBy, bool deliverFirst);
/// Appends `column` of the row `back` earlier in the group, and the group's running sum of `summed`.
Rows stateMap(const Rows& rows, std::size_t back, std::size_t column, std::size_t summed, const Columns& groupBy,
              bool allowNull);
Rows enrich(const Rows& context, const Rows& rows, const Predicate& predicate, const Columns& groupBy,
            std::size_t padding);
Rows bufferedFilter(const Rows& data, const Rows& triggers, Duration buffer, Duration deliver);

struct Aggregation {
  std::string function;
  /// None for COUNT(*).
  Columns columns;
};
Rows aggregate(const Rows& rows, const Columns& groupBy, const std::vector<Aggregation>& aggregations);
/// Adds to the aggregates of a tumbling window the empty windows that begin less than `linger` after a full one.
Rows withEmptyWindows(const Rows& results, std::size_t groupWidth, const std::vector<Aggregation>& aggregations,
                      Duration linger);

}  // namespace nostos::naive
