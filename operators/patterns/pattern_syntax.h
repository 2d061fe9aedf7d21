// A SASE+ query as it was written.
#pragma once

#include <optional>
#include <string>
#include <vector>

#include "operators/expressions/syntax.h"

namespace nostos {

enum class Strategy : std::uint8_t { StrictContiguity, PartitionContiguity, SkipTillNextMatch, SkipTillAnyMatch };

struct PatternSyntax {
  struct Name {
    std::string text;
    Place place;
  };
  struct Step {
    Name type;
    Name variable;
    bool repeats = false;
    bool negated = false;
  };
  struct Term {
    Syntax value;
    std::string name;
  };

  std::vector<Step> steps;
  Strategy strategy = Strategy::SkipTillNextMatch;
  /// The columns in `[...]`.
  std::vector<Name> keys;
  /// The terms of the WHERE clause's ANDs.
  std::vector<Syntax> conditions;
  std::optional<Duration> within;
  std::vector<Term> terms;

  /// The position of the step with this variable.
  std::size_t stepCalled(std::string_view variable, const Place& place) const;
};

/// `unit` is the meaning of a bare number after WITHIN.
PatternSyntax parsePattern(const Text& text, Duration unit);

}  // namespace nostos
