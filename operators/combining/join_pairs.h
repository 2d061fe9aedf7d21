// The two halves of a join's condition as they run: the keys of one side's rows, and the test of the rest on pairs.
#pragma once

#include <functional>

#include "operators/combining/join_condition.h"
#include "operators/state/key_table.h"

namespace nostos {

/// How many candidate pairs gather before they are tested together.
inline constexpr std::size_t kPairsAtOnce = 4096;

class SideKeys : public Keys {
 public:
  SideKeys(const JoinCondition& condition, std::size_t side)
      : evaluators_(condition.keys[side].begin(), condition.keys[side].end()) {}

  void evaluate(const Batch& batch, Output& output);

 private:
  std::vector<Evaluator> evaluators_;
};

/// Leaves in each list the entries at those ascending places.
template <class... Lists>
void keepOnly(const Selection& places, Lists&... lists) {
  for (std::size_t i = 0; i < places.size(); ++i) ((lists[i] = lists[places[i]]), ...);
  (lists.resize(places.size()), ...);
}

class PairTest {
 public:
  /// Appends the pairs' values of one column. The columns are the left side's and then the right's.
  using Gather = std::function<void(std::size_t column, Column& to)>;

  explicit PairTest(const JoinCondition& condition);

  bool passesAll() const { return !rest_; }
  /// `lists` have an entry for each pair. It removes those of the pairs that fail.
  template <class... Lists>
  void filter(const Gather& gather, Output& output, Lists&... lists) {
    const std::size_t pairs = std::max({lists.size()...});
    if (passesAll() || pairs == 0) return;
    keepOnly(select(pairs, gather, output), lists...);
  }

 private:
  const Selection& select(std::size_t pairs, const Gather& gather, Output& output);

  std::optional<Evaluator> rest_;
  std::vector<std::size_t> columns_;
  std::vector<Column> gathered_;
  std::vector<const Column*> arguments_;
};

}  // namespace nostos
