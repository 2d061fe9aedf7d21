// What the conditions and measures of MATCH_RECOGNIZE read from a match.
//
// A partial match keeps no rows for that, only a few words that each new row updates: for `LAST(A.x, 1)` the numbers
// of A's last two rows, and for `AVG(B.x)` a count and a sum. Two partial matches in the same state and with the same
// words have the same future, so only the preferred one is kept.
#pragma once

#include <absl/container/inlined_vector.h>

#include <optional>

#include "nostos/plan_node.h"
#include "operators/relational/row_history.h"

namespace nostos {

struct RowReference {
  enum class Kind : std::uint8_t { First, Last, Count, Sum, Average, Least, Greatest, Classifier, MatchNumber };
  Kind kind = Kind::Last;
  /// The rows of this variable, or else all.
  std::optional<std::size_t> variable{};
  /// The stored column that it reads. COUNT(*) has none.
  std::optional<std::size_t> column{};
  Type columnType = Type::Long;
  /// How many of those rows after the first, or before the last.
  std::int64_t skipped = 0;
  /// From there, how many rows of the partition back.
  std::int64_t back = 0;
  /// Whether it sees the whole match, and not only the rows up to the current one.
  bool isFinal = false;
  /// Whether it is the row that is being tested, which needs no words.
  bool isCurrent = false;
  /// Its first word.
  std::size_t word = 0;

  std::size_t words() const;
  Type type() const;
  bool operator==(const RowReference&) const = default;
};

struct MatchedRow {
  std::uint64_t slot;
  Time start;
  std::uint64_t position;
  /// A bit for each variable whose condition is known to hold, whatever came before.
  std::uint64_t fits;
};

/// A partition's rows.
struct RowsInView {
  const RowHistory<MatchedRow>& history;
  const RowStore& store;
};

using Summary = absl::InlinedVector<std::int64_t, 4>;

/// Expressions whose columns are positions in `references`.
struct RowFormulas {
  std::vector<RowReference> references;
  std::vector<ExpressionPtr> expressions;
  std::size_t words = 0;

  /// Adds row `number` of the partition, as `variable`, to a summary that began as zeros.
  void take(Summary& summary, std::size_t variable, std::int64_t number, const RowsInView& rows) const;
};

/// Not for Classifier and MatchNumber.
void appendReference(const RowReference& reference, const Summary& summary, std::int64_t current,
                     const RowsInView& rows, Column& to);

}  // namespace nostos
