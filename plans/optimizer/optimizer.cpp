#include "plans/optimizer/optimizer.h"

#include <algorithm>
#include <array>

#include "plans/optimizer/rules.h"

namespace nostos {
namespace {

struct Rule {
  const char* name;
  Roots (*apply)(const Roots&);
  bool OptimizerSettings::* enabled;
  /// Takes the place of `apply` where live state is spared.
  Roots (*applySparingly)(const Roots&) = apply;
};

// Sharing comes before selections move, or queries that differ only in a last threshold would stop being equal.
constexpr std::array<Rule, 6> kRules{{
    {"fold-constants", foldConstantExpressions, &OptimizerSettings::rewrite},
    {"fuse-projections", fuseProjections, &OptimizerSettings::rewrite},
    {"remove-idle-operators", removeIdleOperators, &OptimizerSettings::rewrite},
    {"share-equal-subplans", shareEqualSubplans, &OptimizerSettings::share},
    {"push-selections", pushSelections, &OptimizerSettings::rewrite, pushSelectionsUpToLiveState},
    {"share-equal-subplans", shareEqualSubplans, &OptimizerSettings::share},
}};

}  // namespace

Roots optimize(Roots roots, const OptimizerSettings& settings, std::vector<std::string>& fired) {
  for (const Rule& rule : kRules) {
    if (!(settings.*rule.enabled)) continue;
    Roots rewritten = (settings.sparesLiveState ? rule.applySparingly : rule.apply)(roots);
    if (rewritten != roots && std::ranges::count(fired, rule.name) == 0) fired.emplace_back(rule.name);
    roots = std::move(rewritten);
  }
  return roots;
}

}  // namespace nostos
