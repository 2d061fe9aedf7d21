// Runs a typed expression a column at a time.
#pragma once

#include <memory>

#include "nostos/plan_node.h"

namespace nostos {

Type typeOf(const Expression& expression);

/// Owns the scratch columns of one expression, so one operator uses it and evaluating does not allocate.
class Evaluator {
 public:
  explicit Evaluator(ExpressionPtr expression);
  Evaluator(Evaluator&&) noexcept;
  Evaluator& operator=(Evaluator&&) noexcept;
  ~Evaluator();

  /// The values for the first `rows` rows of `columns`, which are in schema order and may be null where the expression
  /// does not read them. The result may be longer than `rows`, and is good until the next call.
  const Column& evaluate(std::span<const Column* const> columns, std::size_t rows);
  /// A column of exactly the batch's size that the caller may keep. A plain column reference copies nothing.
  ColumnPtr evaluate(const Batch& batch);

  /// The ascending rows for which a Boolean expression is true, good until the next call.
  const Selection& select(std::span<const Column* const> columns, std::size_t rows);
  const Selection& select(const Batch& batch);

  /// The number of values that overflowed or failed to convert since the last call of this.
  std::size_t takeFailures();

 private:
  struct Program;
  std::unique_ptr<Program> program_;
};

}  // namespace nostos
