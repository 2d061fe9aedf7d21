// What MATCHRECOGNIZE's binder hands to its operator.
#pragma once

#include "operators/patterns/row_references.h"
#include "operators/patterns/row_regex.h"
#include "operators/state/exchange.h"

namespace nostos {

struct RecognizerPlan {
  /// In the order of the parameter's words.
  enum class Skip : std::uint8_t { PastLastRow, ToNextRow, ToFirst, ToLast };

  Schema input;
  /// The input's columns, then `values`.
  Schema stored;
  /// What the references read, over the input's columns.
  std::vector<ExpressionPtr> values{};
  std::vector<std::size_t> partition{};
  RowRegex regex{};
  /// One expression for each variable.
  RowFormulas conditions{};
  RowFormulas measures{};
  /// The input columns that stand before the measures, and those after.
  std::vector<std::size_t> leading{};
  std::vector<std::size_t> trailing{};
  bool givesAllRows = false;
  Skip skip = Skip::PastLastRow;
  std::size_t skipTo = 0;
  std::optional<Duration> within{};
  /// For the error of a skip that is impossible.
  std::string place{};
};

/// Its input is in order within each partition.
KeySplit splitRecognizer(const RecognizerPlan& plan, const ColumnUse& use);

}  // namespace nostos
