// Percentiles do not merge. They keep the values themselves, so removing one is exact.
#include <absl/container/btree_set.h>
#include <absl/container/inlined_vector.h>

#include <algorithm>
#include <cmath>

#include "operators/aggregates/aggregates.h"
#include "operators/state/chains.h"
#include "operators/state/sortable_word.h"

namespace nostos {
namespace {

using Kind = AggregateStep::Kind;

/// The percentile lies `fraction` of the way from the value at `below`, counted from 0, to the next.
struct Rank {
  Rank(double percent, std::size_t count) {
    const double position = percent * static_cast<double>(count - 1) / 100;
    below = static_cast<std::size_t>(position);
    fraction = position - static_cast<double>(below);
  }
  double between(std::uint64_t lowWord, std::uint64_t highWord) const {
    const double low = realOfSortable(lowWord);
    const double high = realOfSortable(highWord);
    if (lowWord == highWord) return low;
    return std::isfinite(high - low) ? low + (high - low) * fraction : low * (1 - fraction) + high * fraction;
  }

  std::size_t below;
  double fraction;
};

template <class Take>
void forEachValue(const AggregateStep& step, const Column& values, Take take) {
  for (std::size_t row = step.first; row < step.second; ++row) {
    if (!values.isNull(row)) take(sortableReal(values.real(row)));
  }
}

class TumblingPercentile final : public Accumulator {
 public:
  explicit TumblingPercentile(double percent) : percent_(percent) {}

  std::size_t run(const AggregateProgram& program, std::span<const Column* const> arguments, Column& results) override {
    for (const AggregateStep& step : program.steps) {
      std::vector<std::uint64_t>& words = entryFor(slots_, step.slot);
      if (step.kind == Kind::Add) forEachValue(step, *arguments[0], [&](std::uint64_t word) { words.push_back(word); });
      if (step.kind == Kind::Clear) words = {};
      if (step.kind == Kind::Emit) {
        if (words.empty()) {
          results.appendNull();
        } else {
          results.appendReal(select(words));
        }
      }
    }
    return 0;
  }

  void persist(Archive& archive) override { archive(slots_); }

 private:
  double select(std::vector<std::uint64_t>& words) const {
    const Rank rank(percent_, words.size());
    const auto low = words.begin() + static_cast<std::ptrdiff_t>(rank.below);
    std::nth_element(words.begin(), low, words.end());
    return rank.between(*low, rank.fraction == 0 ? *low : *std::min_element(low + 1, words.end()));
  }

  double percent_;
  std::vector<std::vector<std::uint64_t>> slots_;
};

class SlidingPercentile final : public Accumulator {
 public:
  explicit SlidingPercentile(double percent) : percent_(percent) {}

  std::size_t run(const AggregateProgram& program, std::span<const Column* const> arguments, Column& results) override {
    for (const AggregateStep& step : program.steps) {
      Halves& group = entryFor(groups_, step.group);
      if (step.kind == Kind::Add) {
        forEachValue(step, *arguments[0], [&](std::uint64_t word) {
          entryFor(slots_, step.slot).push_back(word);
          group.sideOf(word).insert(word);
        });
      } else if (step.kind == Kind::Expire) {
        for (const std::uint64_t word : entryFor(slots_, step.slot)) {
          auto& side = group.sideOf(word);
          side.erase(side.find(word));
        }
        slots_[step.slot].clear();
      } else if (step.kind == Kind::Emit) {
        if (group.size() == 0) {
          results.appendNull();
        } else {
          results.appendReal(group.select(Rank(percent_, group.size())));
        }
      }
    }
    return 0;
  }

  void persist(Archive& archive) override { archive(slots_, groups_); }

 private:
  /// No value of `lower` is above one of `upper`. The border moves little from one result to the next.
  struct Halves {
    absl::btree_multiset<std::uint64_t> lower;
    absl::btree_multiset<std::uint64_t> upper;

    std::size_t size() const { return lower.size() + upper.size(); }
    absl::btree_multiset<std::uint64_t>& sideOf(std::uint64_t word) {
      return !lower.empty() && word <= *lower.rbegin() ? lower : upper;
    }
    double select(const Rank& rank) {
      const std::size_t wanted = rank.below + 1;
      for (; static_cast<std::size_t>(lower.size()) > wanted; lower.erase(std::prev(lower.end())))
        upper.insert(*lower.rbegin());
      for (; static_cast<std::size_t>(lower.size()) < wanted; upper.erase(upper.begin())) lower.insert(*upper.begin());
      return rank.between(*lower.rbegin(), rank.fraction == 0 ? *lower.rbegin() : *upper.begin());
    }
    void persist(Archive& archive) { archive(lower, upper); }
  };

  double percent_;
  std::vector<absl::InlinedVector<std::uint64_t, 2>> slots_;
  std::vector<Halves> groups_;
};

}  // namespace

std::unique_ptr<Accumulator> makePercentile(double percent, bool tumbling) {
  if (tumbling) return std::make_unique<TumblingPercentile>(percent);
  return std::make_unique<SlidingPercentile>(percent);
}

}  // namespace nostos
