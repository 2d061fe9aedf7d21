#include "tests/property/naive_operators.h"

#include <algorithm>
#include <cmath>
#include <map>
#include <set>

namespace nostos::naive {
namespace {

Bag snapshot(const Rows& rows, Time instant) {
  Bag bag;
  for (const Row& row : rows) {
    if (row.start <= instant && instant < row.end) bag.push_back(row.values);
  }
  return bag;
}

std::optional<std::size_t> neighbour(const Rows& rows, std::size_t index, const Columns& groupBy,
                                     std::ptrdiff_t distance) {
  const std::vector<std::size_t> group = groupOf(rows, index, groupBy);
  const std::ptrdiff_t position = std::ranges::find(group, index) - group.begin() + distance;
  return position >= 0 && position < std::ssize(group) ? std::optional(group[position]) : std::nullopt;
}

long double mean(const Bag& bag, std::size_t column) {
  long double sum = 0;
  for (const Values& values : bag) sum += numberOf(values[column]);
  return sum / bag.size();
}

double covariance(const Bag& bag, std::size_t a, std::size_t b) {
  const long double meanA = mean(bag, a);
  const long double meanB = mean(bag, b);
  long double sum = 0;
  for (const Values& values : bag) sum += (numberOf(values[a]) - meanA) * (numberOf(values[b]) - meanB);
  return static_cast<double>(sum / (bag.size() - 1));
}

double percentile(Bag bag, double percent) {
  std::ranges::sort(bag);
  const double rank = percent / 100 * static_cast<double>(bag.size() - 1);
  const double low = numberOf(bag[static_cast<std::size_t>(rank)][0]);
  return low + (rank - std::floor(rank)) * (numberOf(bag[static_cast<std::size_t>(std::ceil(rank))][0]) - low);
}

Value aggregateOf(const Bag& valid, const Aggregation& aggregation) {
  const std::string& function = aggregation.function;
  Bag bag;
  for (const Values& values : valid) {
    if (Values picked = pick(values, aggregation.columns); std::ranges::none_of(picked, isNull)) bag.push_back(picked);
  }
  if (function == "COUNT") return static_cast<std::int64_t>(bag.size());
  if (bag.empty()) return {};
  if (function == "FIRST") return bag.front()[0];
  if (function == "LAST") return bag.back()[0];
  if (function == "MIN") return std::ranges::min(bag)[0];
  if (function == "MAX") return std::ranges::max(bag)[0];
  if (function == "AVG") return static_cast<double>(mean(bag, 0));
  if (function == "MEDIAN") return percentile(bag, 50);
  if (function[0] == 'P') return percentile(bag, std::stod(function.substr(1)));
  if (function == "SUM") {
    const long double sum = mean(bag, 0) * bag.size();
    return std::holds_alternative<double>(bag[0][0]) ? Value(static_cast<double>(sum))
                                                     : Value(std::int64_t{std::llround(sum)});
  }
  if (bag.size() < 2) return {};
  if (function == "VAR") return covariance(bag, 0, 0);
  if (function == "STDDEV") return std::sqrt(covariance(bag, 0, 0));
  if (function == "COV") return covariance(bag, 0, 1);
  if (std::ranges::min(bag)[0] == std::ranges::max(bag)[0]) return {};
  const double slope = covariance(bag, 0, 1) / covariance(bag, 0, 0);
  return function == "slope" ? slope : static_cast<double>(mean(bag, 1) - slope * mean(bag, 0));
}

Values aggregatesOf(Values group, const Bag& valid, const std::vector<Aggregation>& aggregations) {
  for (const Aggregation& aggregation : aggregations) group.push_back(aggregateOf(valid, aggregation));
  return group;
}

}  // namespace

Rows overSnapshots(const std::vector<Rows>& inputs, const std::function<Bag(const std::vector<Bag>&)>& relational) {
  std::set<Time> instants{kInfinity};
  for (const Rows& rows : inputs) {
    for (const Row& row : rows) instants.insert({row.start, row.end});
  }
  Rows result;
  for (auto instant = instants.begin(); *instant != kInfinity; ++instant) {
    std::vector<Bag> snapshots;
    snapshots.reserve(inputs.size());
    for (const Rows& rows : inputs) snapshots.push_back(snapshot(rows, *instant));
    for (Values& values : relational(snapshots)) result.push_back({std::move(values), *instant, *std::next(instant)});
  }
  return result;
}

Bag join(const Bag& left, const Bag& right, const Predicate& predicate) {
  Bag pairs;
  for (const Values& a : left) {
    for (const Values& b : right) {
      if (Values pair = joined(a, b); predicate(pair)) pairs.push_back(std::move(pair));
    }
  }
  return pairs;
}

Bag withPartner(const Bag& left, const Bag& right, const Predicate& predicate, bool wanted) {
  Bag kept = left;
  std::erase_if(kept, [&](const Values& values) { return join({values}, right, predicate).empty() == wanted; });
  return kept;
}

Bag leftJoin(const Bag& left, const Bag& right, const Predicate& predicate, std::size_t rightWidth) {
  Bag result = join(left, right, predicate);
  for (const Values& alone : withPartner(left, right, predicate, false))
    result.push_back(joined(alone, Values(rightWidth)));
  return result;
}

Bag difference(Bag left, const Bag& right) {
  for (const Values& values : right) {
    if (const auto found = std::ranges::find(left, values); found != left.end()) left.erase(found);
  }
  return left;
}

Bag distinct(const Bag& bag) {
  const std::set<Values> set(bag.begin(), bag.end());
  return {set.begin(), set.end()};
}

Bag topK(Bag bag, std::size_t k, const Formula& score, bool descending, const Columns& groupBy) {
  std::ranges::stable_sort(bag, [&](const Values& a, const Values& b) {
    if (isNull(score(a)) || isNull(score(b))) return !isNull(score(a));
    return descending ? score(a) > score(b) : score(a) < score(b);
  });
  std::map<Values, std::size_t> taken;
  Bag best;
  for (const Values& values : bag) {
    if (++taken[pick(values, groupBy)] <= k) best.push_back(values);
  }
  return best;
}

Rows select(const Rows& rows, const Predicate& predicate) {
  Rows kept = rows;
  std::erase_if(kept, [&](const Row& row) { return !predicate(row.values); });
  return kept;
}

Rows map(Rows rows, const std::vector<Formula>& formulas) {
  for (Row& row : rows) {
    Values values;
    for (const Formula& formula : formulas) values.push_back(formula(row.values));
    row.values = values;
  }
  return rows;
}

std::vector<std::pair<Row, std::size_t>> merged(const std::vector<Rows>& inputs) {
  std::vector<std::pair<Row, std::size_t>> all;
  for (std::size_t port = 0; port < inputs.size(); ++port) {
    for (const Row& row : inputs[port]) all.emplace_back(row, port);
  }
  std::ranges::stable_sort(all, {}, [](const auto& entry) { return entry.first.start; });
  return all;
}

Rows retimed(const Rows& rows, const std::function<void(Row&, std::size_t)>& change) {
  Rows result = rows;
  for (std::size_t i = 0; i < result.size(); ++i) change(result[i], i);
  std::erase_if(result, [](const Row& row) { return row.start >= row.end; });
  std::ranges::stable_sort(result, {}, &Row::start);
  return result;
}

std::vector<std::size_t> groupOf(const Rows& rows, std::size_t index, const Columns& groupBy) {
  std::vector<std::size_t> group;
  for (std::size_t i = 0; i < rows.size(); ++i) {
    if (pick(rows[i].values, groupBy) == pick(rows[index].values, groupBy)) group.push_back(i);
  }
  return group;
}

Rows elementWindow(const Rows& rows, std::size_t size, const Columns& partition) {
  return retimed(rows, [&](Row& row, std::size_t index) {
    const std::optional<std::size_t> next = neighbour(rows, index, partition, static_cast<std::ptrdiff_t>(size));
    row.end = next ? rows[*next].start : kInfinity;
  });
}

Rows sessionWindow(const Rows& rows, Duration threshold, std::optional<Duration> longest, const Columns& partition) {
  return retimed(rows, [&](Row& row, std::size_t index) {
    row.end = kBeginning;
    for (const std::size_t i : groupOf(rows, index, partition)) {
      const Time time = rows[i].start;
      const bool begins = time >= row.end || (longest && time >= row.start + *longest);
      if (begins && i > index) break;
      if (begins) row.start = time;
      row.end = time + threshold;
    }
  });
}

Rows predicateWindow(const Rows& rows, const Predicate& opens, const Predicate& closes, const Columns& partition,
                     bool sameStart) {
  return retimed(rows, [&](Row& row, std::size_t index) {
    Time opened = kInfinity;
    row.end = kInfinity;
    for (const std::size_t i : groupOf(rows, index, partition)) {
      if (i > index) {
        if (closes(rows[i].values)) row.end = std::min(row.end, rows[i].start);
        continue;
      }
      if (closes(rows[i].values)) opened = kInfinity;
      if (opens(rows[i].values)) opened = std::min(opened, rows[i].start);
    }
    if (sameStart || opened == kInfinity) row.start = opened;
  });
}

Rows timeout(const Rows& rows, Duration after, const Columns& groupBy, Time lastSourceTime) {
  return retimed(rows, [&](Row& row, std::size_t index) {
    const std::optional<std::size_t> next = neighbour(rows, index, groupBy, 1);
    row.start += after;
    row.end = row.start > lastSourceTime ? row.start : next ? rows[*next].start : kInfinity;
  });
}

Rows changeDetect(const Rows& rows, std::size_t column, double tolerance, const Columns& groupBy, bool deliverFirst) {
  std::map<Values, Value> references;
  return select(rows, [&](const Values& values) {
    const Value& value = values[column];
    const auto [reference, isFirst] = references.emplace(pick(values, groupBy), value);
    if (isFirst) return deliverFirst;
    const bool exact = isNull(value) || isNull(reference->second) || std::holds_alternative<std::string>(value);
    const bool changed =
        exact ? value != reference->second : std::abs(numberOf(value) - numberOf(reference->second)) > tolerance;
    if (changed) reference->second = value;
    return changed;
  });
}

Rows stateMap(const Rows& rows, std::size_t back, std::size_t column, std::size_t summed, const Columns& groupBy,
              bool allowNull) {
  std::map<Values, std::int64_t> sums;
  return retimed(rows, [&](Row& row, std::size_t index) {
    const std::optional<std::size_t> earlier = neighbour(rows, index, groupBy, -static_cast<std::ptrdiff_t>(back));
    if (!earlier && !allowNull) return void(row.end = row.start);
    std::int64_t& sum = sums[pick(row.values, groupBy)];
    if (!isNull(row.values[summed])) sum += std::get<std::int64_t>(row.values[summed]);
    row.values = joined(row.values, {earlier ? rows[*earlier].values[column] : Value(), sum});
  });
}

Rows enrich(const Rows& context, const Rows& rows, const Predicate& predicate, const Columns& groupBy,
            std::size_t padding) {
  Rows result;
  Bag known;
  for (const auto& [row, port] : merged({context, rows})) {
    if (port == 0) {
      const Values group = pick(row.values, groupBy);
      if (!groupBy.empty()) std::erase_if(known, [&](const Values& values) { return pick(values, groupBy) == group; });
      known.push_back(row.values);
      continue;
    }
    Bag pairs = join(known, {row.values}, predicate);
    if (pairs.empty() && padding > 0) pairs.push_back(joined(Values(padding), row.values));
    for (const Values& pair : pairs) result.push_back({pair, row.start, row.end});
  }
  return result;
}

Rows bufferedFilter(const Rows& data, const Rows& triggers, Duration buffer, Duration deliver) {
  return retimed(data, [&](Row& row, std::size_t /*index*/) {
    const Row* chosen = nullptr;
    for (const Row& trigger : triggers) {
      const bool covers = trigger.start - buffer <= row.start && row.start <= trigger.start + deliver;
      if (covers && (trigger.start < row.start || chosen == nullptr)) chosen = &trigger;
    }
    if (chosen == nullptr) return void(row.end = row.start);
    row.values = joined(chosen->values, row.values);
  });
}

Rows aggregate(const Rows& rows, const Columns& groupBy, const std::vector<Aggregation>& aggregations) {
  std::map<Values, Rows> groups;
  for (const Row& row : rows) groups[pick(row.values, groupBy)].push_back(row);
  Rows result;
  for (const auto& group : groups) {
    const Rows stretches = overSnapshots({group.second}, [&](const std::vector<Bag>& valid) {
      return valid[0].empty() ? Bag() : Bag{aggregatesOf(group.first, valid[0], aggregations)};
    });
    result.insert(result.end(), stretches.begin(), stretches.end());
  }
  std::ranges::stable_sort(result, {}, &Row::start);
  return result;
}

Rows withEmptyWindows(const Rows& results, std::size_t groupWidth, const std::vector<Aggregation>& aggregations,
                      Duration linger) {
  if (linger == 0) return results;
  std::map<std::pair<Time, Values>, Row> windows;
  for (const Row& row : results) {
    const Values group(row.values.begin(), row.values.begin() + groupWidth);
    const Duration size = row.end - row.start;
    windows[{row.start, group}] = row;
    for (Time start = row.end; start < row.end + linger; start += size) {
      windows[{start, group}] = {aggregatesOf(group, {}, aggregations), start, start + size};
    }
  }
  Rows filled;
  for (const auto& window : windows) filled.push_back(window.second);
  return filled;
}

}  // namespace nostos::naive
