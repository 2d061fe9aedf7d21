// An order of rows by several columns. Text compares by bytes, and NaN is greater than every number.
#pragma once

#include <compare>

#include "nostos/call.h"
#include "operators/state/row_store.h"
#include "operators/state/sortable_word.h"

namespace nostos {

struct SortKey {
  std::size_t column = 0;
  Type type = Type::Long;
  bool descending = false;
  bool nullsFirst = false;

  /// A word that never sorts two rows the wrong way round, though it may tie where they do not.
  std::uint64_t leadingWord(const Column& values, std::size_t row) const {
    return wordFor(values.isNull(row), values.words[row], type == Type::String ? values.text(row) : "");
  }
  std::uint64_t leadingWord(const RowStore& rows, Slot slot) const {
    return wordFor(rows.isNull(slot, column), rows.word(slot, column),
                   type == Type::String ? rows.text(slot, column) : "");
  }

  std::uint64_t wordFor(bool isNull, std::int64_t bits, std::string_view text) const {
    if (isNull) return nullsFirst ? 0 : ~std::uint64_t{0};
    const std::uint64_t word = type == Type::String   ? leadingBytes(text)
                               : type == Type::Double ? sortableReal(std::bit_cast<double>(bits))
                                                      : bits ^ kSignBit;
    return descending ? ~word : word;
  }
};

using SortOrder = std::vector<SortKey>;

inline constexpr const char* kSortOrderHelp =
    "Each is 'column', or a list such as ['column', 'desc', 'nulls_first']. Nulls come last.";

/// None if the parameter is absent.
SortOrder sortOrderOf(const Call& call, std::string_view parameter);
std::vector<std::size_t> columnsOf(const SortOrder& order);

/// The positions of the rows in that order, ties as they came.
Selection sortedRows(const SortOrder& order, const Batch& rows);

std::strong_ordering compareRows(const SortOrder& order, const RowStore& rows, Slot a, Slot b);
std::strong_ordering compareRows(const SortOrder& order, const Batch& first, std::size_t a, const Batch& second,
                                 std::size_t b);

}  // namespace nostos
