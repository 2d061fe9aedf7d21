// Turns the matches of MATCH_RECOGNIZE into rows.
#pragma once

#include <span>

#include "nostos/evaluator.h"
#include "operators/patterns/recognizer.h"

namespace nostos {

/// The variable of each row of a match, with repeats counted.
struct VariableRun {
  std::uint32_t variable;
  std::uint32_t rows;
};
using Labels = absl::InlinedVector<VariableRun, 4>;

/// The values of some references, a column for each, and the expressions over them.
struct ReferenceColumns {
  explicit ReferenceColumns(const RowFormulas& formulas);
  ReferenceColumns(const ReferenceColumns&) = delete;
  void clear();

  std::vector<Column> columns;
  std::vector<const Column*> pointers;
  std::vector<Evaluator> evaluators;
};

/// When a match became certain, and why. Matches leave in the order of these three.
struct Decision {
  enum class Cause : std::uint8_t { Row, Deadline, EndOfInput };

  Time instant;
  Cause cause;
  /// Of that row, or else of the first row of the attempt that was given up.
  std::uint64_t position;
};

class MatchOutput {
 public:
  /// A part of an exchange gives each row's place among those of its instant as a last column.
  MatchOutput(const RecognizerPlan& plan, bool asPart);

  /// The match begins at row `first` of its partition. An empty one still gives a row.
  void add(std::int64_t first, const Labels& labels, std::int64_t matchNumber, const Decision& decision,
           const RowsInView& rows, Output& output);
  void flush(Output& output);

 private:
  const RecognizerPlan& plan_;
  ReferenceColumns measures_;
  BatchBuilder copied_;
  std::optional<Column> places_;
};

}  // namespace nostos
