#include "tests/property/naive_pattern.h"

#include <algorithm>
#include <set>

#include "tests/property/naive_operators.h"

namespace nostos::naive {
namespace {

struct Sequence {
  std::vector<std::size_t> positions;
  /// The step that took each.
  std::vector<std::size_t> steps;
  Binding binding;
};

class Search {
 public:
  Search(const NaivePattern& pattern, const std::vector<Rows>& inputs) : pattern_(pattern), events_(merged(inputs)) {}

  std::vector<Sequence> allMatches() {
    const Sequence nothing{.binding = Binding(pattern_.steps.size())};
    for (std::size_t position = 0; position < events_.size(); ++position) tryTaking(nothing, 0, position);
    return found_;
  }

  const Row& event(std::size_t position) const { return events_[position].first; }

 private:
  bool sameKey(std::size_t a, std::size_t b) const {
    const Values key = pick(event(a).values, pattern_.key);
    return std::ranges::none_of(key, isNull) && key == pick(event(b).values, pattern_.key);
  }

  bool fits(const Sequence& sequence, std::size_t step, std::size_t position) const {
    const std::size_t first = sequence.positions.empty() ? position : sequence.positions[0];
    if (events_[position].second != pattern_.steps[step].port || !sameKey(first, position)) return false;
    if (pattern_.within && event(position).start > event(first).start + *pattern_.within) return false;
    return std::ranges::all_of(pattern_.steps[step].conditions, [&](const auto& condition) {
      return condition(sequence.binding, event(position).values);
    });
  }

  void tryTaking(const Sequence& before, std::size_t step, std::size_t position) {
    if (!fits(before, step, position)) return;
    Sequence sequence = before;
    sequence.positions.push_back(position);
    sequence.steps.push_back(step);
    sequence.binding[step].push_back(event(position).values);

    std::size_t following = step + 1;
    while (following < pattern_.steps.size() && pattern_.steps[following].negated) ++following;
    const bool isLast = following == pattern_.steps.size();
    const bool repeats = pattern_.steps[step].repeats;
    if (isLast && isMatch(sequence)) found_.push_back(sequence);
    if (isLast && !repeats) return;
    for (std::size_t next = position + 1; next < events_.size(); ++next) {
      if (repeats) tryTaking(sequence, step, next);
      if (!isLast) tryTaking(sequence, following, next);
      if (!maySkip(sequence, repeats ? step : following, next)) break;
    }
  }

  bool maySkip(const Sequence& sequence, std::size_t wantedBy, std::size_t position) const {
    if (pattern_.strategy == "partition_contiguity") return !sameKey(sequence.positions[0], position);
    if (pattern_.strategy == "skip_till_next_match") return !fits(sequence, wantedBy, position);
    return pattern_.strategy == "skip_till_any_match";
  }

  bool isMatch(const Sequence& sequence) const {
    for (std::size_t step = 0; step < pattern_.steps.size(); ++step) {
      if (!pattern_.steps[step].negated) continue;
      const std::size_t after = std::ranges::upper_bound(sequence.steps, step) - sequence.steps.begin();
      const std::size_t end = after < sequence.positions.size() ? sequence.positions[after] : events_.size();
      for (std::size_t position = sequence.positions[after - 1] + 1; position < end; ++position) {
        if (fits(sequence, step, position)) return false;
      }
    }
    return std::ranges::all_of(pattern_.finalConditions,
                               [&](const auto& condition) { return condition(sequence.binding); });
  }

  const NaivePattern& pattern_;
  std::vector<std::pair<Row, std::size_t>> events_;
  std::vector<Sequence> found_;
};

}  // namespace

Rows matchesOf(const NaivePattern& pattern, const std::vector<Rows>& inputs, Time lastSourceTime) {
  Search search(pattern, inputs);
  std::vector<Sequence> matches = search.allMatches();
  const bool hasDeadline = pattern.steps.back().negated;
  std::ranges::sort(matches, {}, [&](const Sequence& match) {
    return std::tuple(hasDeadline ? match.positions[0] : 0, match.positions.back(), match.positions, match.steps);
  });
  Rows rows;
  std::set<std::size_t> instances;
  for (const Sequence& match : matches) {
    if (!instances.insert(match.positions[0]).second && pattern.oneMatchPerInstance) continue;
    Row row = search.event(match.positions.back());
    if (hasDeadline) row = {{}, search.event(match.positions[0]).start + *pattern.within, kInfinity};
    if (hasDeadline && row.start > lastSourceTime) continue;
    row.values.clear();
    for (const auto& result : pattern.results) row.values.push_back(result(match.binding));
    rows.push_back(row);
  }
  return rows;
}

}  // namespace nostos::naive
