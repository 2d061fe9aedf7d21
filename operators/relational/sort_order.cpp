#include "operators/relational/sort_order.h"

#include <algorithm>

namespace nostos {
namespace {

struct Cell {
  bool isNull;
  std::int64_t word;
  std::string_view text;
};

template <class First, class Second>
std::strong_ordering compareCells(const SortOrder& order, First first, Second second) {
  for (const SortKey& key : order) {
    const Cell a = first(key);
    const Cell b = second(key);
    if (a.isNull != b.isNull)
      return a.isNull == key.nullsFirst ? std::strong_ordering::less : std::strong_ordering::greater;
    if (a.isNull) continue;
    const auto real = [](const Cell& cell) { return sortableReal(std::bit_cast<double>(cell.word)); };
    const std::strong_ordering result = key.type == Type::String   ? a.text <=> b.text
                                        : key.type == Type::Double ? real(a) <=> real(b)
                                                                   : a.word <=> b.word;
    if (std::is_neq(result)) return key.descending ? 0 <=> result : result;
  }
  return std::strong_ordering::equal;
}

}  // namespace

SortOrder sortOrderOf(const Call& call, std::string_view parameter) {
  SortOrder order;
  const Literal* given = call.find(parameter);
  for (const Literal& entry : given != nullptr ? given->asList() : std::vector<Literal>()) {
    const std::vector<Literal> parts = entry.asList();
    if (parts.empty()) entry.fail("expected a column");
    SortKey& key = order.emplace_back();
    key.column = findColumn(call.input().schema, parts[0]);
    key.type = call.input().schema[key.column].type;
    for (const Literal& word : std::span(parts).subspan(1)) {
      const std::size_t choice = word.asChoice({"asc", "desc", "nulls_last", "nulls_first"});
      (choice < 2 ? key.descending : key.nullsFirst) = choice % 2 == 1;
    }
  }
  return order;
}

std::vector<std::size_t> columnsOf(const SortOrder& order) {
  std::vector<std::size_t> columns(order.size());
  std::ranges::transform(order, columns.begin(), &SortKey::column);
  return columns;
}

std::strong_ordering compareRows(const SortOrder& order, const RowStore& rows, Slot a, Slot b) {
  const auto cellsOf = [&rows](Slot slot) {
    return [&rows, slot](const SortKey& key) {
      return Cell{rows.isNull(slot, key.column), rows.word(slot, key.column),
                  key.type == Type::String ? std::string_view(rows.text(slot, key.column)) : std::string_view()};
    };
  };
  return compareCells(order, cellsOf(a), cellsOf(b));
}

std::strong_ordering compareRows(const SortOrder& order, const Batch& first, std::size_t a, const Batch& second,
                                 std::size_t b) {
  const auto cellsOf = [](const Batch& batch, std::size_t row) {
    return [&batch, row](const SortKey& key) {
      const Column& column = batch.column(key.column);
      return Cell{column.isNull(row), column.words[row],
                  key.type == Type::String ? column.text(row) : std::string_view()};
    };
  };
  return compareCells(order, cellsOf(first, a), cellsOf(second, b));
}

}  // namespace nostos
