#include "operators/patterns/row_references.h"

#include <algorithm>

#include "operators/relational/sort_order.h"

namespace nostos {
namespace {

using RowKind = RowReference::Kind;

Slot slotOf(const RowsInView& rows, std::int64_t number) { return static_cast<Slot>(rows.history[number].slot); }

/// The words are a count, which is negative after an overflow, and a sum.
void addToSum(const RowReference& reference, std::int64_t word, std::int64_t* words) {
  if (words[0] < 0) return;
  ++words[0];
  if (reference.type() == Type::Double) {
    const double value = reference.columnType == Type::Double ? std::bit_cast<double>(word) : static_cast<double>(word);
    words[1] = std::bit_cast<std::int64_t>(std::bit_cast<double>(words[1]) + value);
  } else if (__builtin_add_overflow(words[1], word, &words[1])) {
    words[0] = -1;
  }
}

}  // namespace

std::size_t RowReference::words() const {
  if (isCurrent || kind == Kind::Classifier || kind == Kind::MatchNumber) return 0;
  if (kind == Kind::Last) return skipped + 1;
  return kind == Kind::First || kind == Kind::Sum || kind == Kind::Average ? 2 : 1;
}

Type RowReference::type() const {
  if (kind == Kind::Count || kind == Kind::MatchNumber) return Type::Long;
  if (kind == Kind::Sum) return columnType == Type::Double ? Type::Double : Type::Long;
  return kind == Kind::Average ? Type::Double : kind == Kind::Classifier ? Type::String : columnType;
}

// A word that names a row holds its number plus one, so that zero is none.
void RowFormulas::take(Summary& summary, std::size_t variable, std::int64_t number, const RowsInView& rows) const {
  const Slot slot = slotOf(rows, number);
  for (const RowReference& reference : references) {
    if (reference.words() == 0 || reference.variable.value_or(variable) != variable) continue;
    std::int64_t* own = summary.data() + reference.word;
    if (reference.kind == RowKind::First) {
      if (own[0] == 0 && own[1]++ == reference.skipped) own[0] = number + 1;
    } else if (reference.kind == RowKind::Last) {
      std::shift_left(own, own + reference.words(), 1);
      own[reference.skipped] = number + 1;
    } else if (reference.column && rows.store.isNull(slot, *reference.column)) {
      continue;
    } else if (reference.kind == RowKind::Count) {
      ++own[0];
    } else if (reference.kind == RowKind::Sum || reference.kind == RowKind::Average) {
      addToSum(reference, rows.store.word(slot, *reference.column), own);
    } else {
      const SortOrder order{{*reference.column, reference.columnType, reference.kind == RowKind::Greatest}};
      if (own[0] == 0 || std::is_lt(compareRows(order, rows.store, slot, slotOf(rows, own[0] - 1))))
        own[0] = number + 1;
    }
  }
}

void appendReference(const RowReference& reference, const Summary& summary, std::int64_t current,
                     const RowsInView& rows, Column& to) {
  const std::int64_t first = reference.isCurrent ? current + 1 : summary[reference.word];
  if (reference.kind == RowKind::Count) return to.appendInteger(first);
  if (first <= reference.back) return to.appendNull();
  if (reference.kind == RowKind::Sum) return to.appendInteger(summary[reference.word + 1]);
  if (reference.kind == RowKind::Average)
    return to.appendReal(std::bit_cast<double>(summary[reference.word + 1]) / static_cast<double>(first));
  rows.store.appendValue(slotOf(rows, first - 1 - reference.back), *reference.column, to);
}

}  // namespace nostos
