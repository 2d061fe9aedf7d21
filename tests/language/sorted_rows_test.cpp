#include <gtest/gtest.h>

#include <cmath>
#include <numeric>
#include <random>

#include "operators/relational/sort_order.h"

namespace nostos {
namespace {

/// Values that tie in their first words, or whose words equal those of null.
Column awkwardColumn(std::mt19937& random, Type type) {
  constexpr std::array<std::int64_t, 3> kIntegers{INT64_MIN, 0, INT64_MAX};
  const std::array reals{-0.0, 0.0, -HUGE_VAL, std::nan("")};
  Column column(type);
  while (column.size() < 300) {
    std::string text(random() % 3 * 7, random() % 2 == 0 ? '\0' : '\xff');
    for (std::size_t more = random() % 4; more > 0; --more) text += random() % 2 == 0 ? '\0' : '\xff';
    if (random() % 9 == 0) {
      column.appendNull();
    } else {
      column.appendValue(type == Type::String   ? Value(text)
                         : type == Type::Double ? Value(reals[random() % reals.size()])
                                                : Value(kIntegers[random() % kIntegers.size()]));
    }
  }
  return column;
}

TEST(SortedRows, AreThoseOfAStableSortByComparison) {
  std::mt19937 random(1);
  for (int trial = 0; trial < 100; ++trial) {
    Batch rows;
    SortOrder order;
    for (std::size_t key = 0, keys = 1 + random() % 3; key < keys; ++key) {
      const Type type = std::array{Type::Long, Type::Double, Type::String}[random() % 3];
      rows.starts = rows.columns.emplace_back(share(awkwardColumn(random, type)));
      order.push_back({key, type, random() % 2 == 0, random() % 2 == 0});
    }
    std::vector<std::uint32_t> expected(rows.size());
    std::iota(expected.begin(), expected.end(), 0);
    std::ranges::stable_sort(expected,
                             [&](auto a, auto b) { return std::is_lt(compareRows(order, rows, a, rows, b)); });
    ASSERT_TRUE(std::ranges::equal(sortedRows(order, rows), expected)) << trial;
  }
}

}  // namespace
}  // namespace nostos
