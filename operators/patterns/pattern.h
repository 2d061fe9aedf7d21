// A pattern with its names resolved, and each condition placed at the moment when it can first be decided.
#pragma once

#include <optional>
#include <vector>

#include "nostos/call.h"
#include "operators/patterns/pattern_syntax.h"

namespace nostos {

/// Something that a run keeps up to date over the elements of a step, so that nothing has to walk them.
struct Tally {
  enum class Kind : std::uint8_t { Count, Sum, Average, Minimum, Maximum, Nth };
  Kind kind;
  std::size_t step;
  std::size_t column;
  /// Of the column.
  Type type;
  /// For Nth, from 1.
  std::size_t element = 0;

  bool operator==(const Tally&) const = default;
};

/// A value that an expression reads, given a run and the event on offer.
struct Reference {
  enum class Kind : std::uint8_t {
    Offered,
    /// The element `index` before the last one of `step`.
    FromLast,
    Length,
    /// The tally `index`.
    Tally,
  };
  Kind kind;
  Type type;
  /// Steps are counted without the negated ones.
  std::size_t step = 0;
  std::size_t column = 0;
  std::size_t index = 0;

  bool operator==(const Reference&) const = default;
};

/// Expressions whose columns are positions in `references`.
struct Formulas {
  std::vector<Reference> references;
  std::vector<ExpressionPtr> expressions;
};

/// What an event has to meet.
struct Gate {
  /// The inputs that it may come from. They have the same columns.
  std::vector<std::size_t> ports;
  /// The conditions on the event alone, over its input's columns.
  std::vector<ExpressionPtr> local;
  /// The conditions that involve the run.
  Formulas joint;
};

struct Pattern {
  struct Step {
    /// Positions in `gates`: for the step's first event, and for the further ones if it repeats.
    std::size_t enter;
    std::optional<std::size_t> extend;
    /// The negations between this step and the next.
    std::vector<std::size_t> negations{};
  };
  /// A negation whose conditions mention a later step, so that only a whole match can be checked against it.
  struct LateNegation {
    std::size_t gate;
    std::size_t afterStep;
  };

  std::vector<Schema> inputs;
  /// For each input, the columns that anything below reads.
  std::vector<ColumnSet> used;
  /// For each input, its `[...]` columns. Unset for an input that no step names and that lacks them.
  std::vector<std::optional<std::vector<std::size_t>>> keys;
  std::vector<Type> keyTypes;

  std::vector<Gate> gates;
  std::vector<Step> steps;
  std::vector<LateNegation> lateNegations;
  std::vector<Tally> tallies;
  /// The conditions on the whole of a last step that repeats.
  Formulas acceptance;
  Formulas results;
  Schema output;

  Strategy strategy = Strategy::SkipTillNextMatch;
  std::optional<Duration> within;
  bool oneMatchPerInstance = false;

  bool endsInNegation() const { return !steps.back().negations.empty(); }
  bool isContiguous() const { return strategy <= Strategy::PartitionContiguity; }
};

/// From a call of SASE.
Pattern bindPattern(const Call& call);

}  // namespace nostos
