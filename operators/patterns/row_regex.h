// The PATTERN of MATCH_RECOGNIZE, as states that each take one row.
//
// In `A B* C`, the state after A leads to B or C, in that order, since `*` is greedy. In `A B*? C` it is C or B.
#pragma once

#include <string>
#include <vector>

#include "nostos/plan_error.h"

namespace nostos {

struct RowRegex {
  static constexpr std::uint32_t kEnd = ~std::uint32_t{0};
  static constexpr std::size_t kMostVariables = 64;

  struct State {
    /// What the row that leads here must be.
    std::size_t variable = 0;
    /// The states that may come next, most preferred first. Nothing follows kEnd, since a match beats all after it.
    std::vector<std::uint32_t> next{};

    bool mayEnd() const { return !next.empty() && next.back() == kEnd; }
  };

  /// The first is the state before any row.
  std::vector<State> states;
  std::vector<std::string> variables;
};

/// Variables, brackets, `|`, and `*`, `+`, `?` and `{n,m}`, each of which a further `?` makes reluctant.
RowRegex compileRowRegex(const Text& pattern);

}  // namespace nostos
