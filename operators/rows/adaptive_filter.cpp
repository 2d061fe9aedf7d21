#include "operators/rows/adaptive_filter.h"

#include <algorithm>

#include "operators/expressions/expression.h"

namespace nostos {

AdaptiveFilter::AdaptiveFilter(const ExpressionPtr& predicate) : whole_(predicate) {
  for (const ExpressionPtr& term : conjunctsOf(predicate)) terms_.push_back({Evaluator(term), columnsOf(*term)});
}

const Selection& AdaptiveFilter::select(const Batch& batch, Output& output) {
  constexpr std::size_t kFewestRows = 512;
  constexpr double kFade = 0.875;
  if (terms_.size() < 2 || batch.size() < kFewestRows) {
    const Selection& rows = whole_.select(batch);
    output.countFailures(whole_.takeFailures());
    return rows;
  }
  std::size_t left = batch.size();
  std::int64_t clock = output.now();
  for (auto term = terms_.begin(); term != terms_.end() && left > 0; ++term) {
    if (term == terms_.begin()) {
      rows_ = term->evaluator.select(batch);
    } else {
      narrow(*term, batch);
    }
    output.countFailures(term->evaluator.takeFailures());
    const std::int64_t began = std::exchange(clock, output.now());
    term->nanoseconds = kFade * term->nanoseconds + static_cast<double>(clock - began);
    term->dropped = kFade * term->dropped + static_cast<double>(std::exchange(left, rows_.size()) - rows_.size());
  }
  std::ranges::sort(terms_, {}, [](const Term& term) { return term.nanoseconds / (term.dropped + 1); });
  return rows_;
}

void AdaptiveFilter::narrow(Term& term, const Batch& batch) {
  gathered_.resize(batch.columns.size());
  arguments_.resize(batch.columns.size());
  for (const std::size_t index : term.columns) {
    Column& column = gathered_[index];
    column.type = batch.column(index).type;
    column.truncate(0);
    column.appendRows(batch.column(index), rows_);
    arguments_[index] = &column;
  }
  const Selection& passed = term.evaluator.select(arguments_, rows_.size());
  for (std::size_t i = 0; i < passed.size(); ++i) rows_[i] = rows_[passed[i]];
  rows_.resize(passed.size());
}

}  // namespace nostos
