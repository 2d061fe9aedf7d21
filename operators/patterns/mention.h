// What a name in a pattern's expression means: `b.price`, `a[i-1].price`, `a.LEN`, `avg(a[..i-1].price)`.
#pragma once

#include <optional>

#include "operators/patterns/pattern.h"

namespace nostos {

struct Mention {
  enum class Kind : std::uint8_t {
    /// `b.x` and `a[1].x`.
    First,
    /// `a[i].x`.
    Current,
    /// `a[i-k].x`.
    Earlier,
    /// An aggregate over `a[..i-1].x`.
    SoFar,
    /// The rest need the whole step. `a[k].x`.
    Nth,
    /// `a[a.LEN-k].x`.
    FromLast,
    /// An aggregate over `a[].x`.
    All,
  };
  Kind kind = Kind::First;
  /// The position among all steps, the negated ones too.
  std::size_t step = 0;
  /// The column as written. Empty for the number of elements.
  std::string column{};
  std::size_t k = 0;
  Tally::Kind aggregate = Tally::Kind::Count;
  Place place;

  bool concernsEachElement() const { return kind >= Kind::Current && kind <= Kind::SoFar; }
  bool needsWholeStep() const { return kind >= Kind::Nth; }
};

/// Nothing for what is neither a name nor an aggregate over a step.
std::optional<Mention> mentionIn(const Syntax& syntax, const PatternSyntax& pattern);
std::vector<Mention> allMentionsIn(const Syntax& syntax, const PatternSyntax& pattern);

}  // namespace nostos
