#include "operators/expressions/vector_loops.h"

#include <gtest/gtest.h>
#include <hwy/targets.h>

#include <array>
#include <cmath>
#include <random>

namespace nostos {
namespace {

Column randomColumn(std::mt19937& random, std::size_t rows, std::span<const std::int64_t> choices) {
  Column column;
  const bool hasNulls = random() % 3 == 0;
  for (std::size_t row = 0; row < rows; ++row) {
    column.appendInteger(choices[random() % choices.size()]);
    if (hasNulls && random() % 5 == 0) column.setNull(row);
  }
  return column;
}

/// `expected(a, b)` gives the result for one pair of values, or nothing for a failure.
template <class T, class Loop, class Expected>
void expectLikeScalar(const Column& left, const Column& right, Loop loop, Expected expected) {
  const std::array arguments{&left, &right};
  Column result;
  result.words.resize(left.size());
  detail::KernelRun run{arguments, left.size(), result};
  loop(run);
  for (std::size_t row = 0; row < left.size(); ++row) {
    const std::optional value = expected(std::bit_cast<T>(left.words[row]), std::bit_cast<T>(right.words[row]));
    ASSERT_EQ(result.isNull(row), !value);
    if (!value) continue;
    if constexpr (std::is_same_v<decltype(value), const std::optional<double>>) {
      ASSERT_TRUE(result.real(row) == *value || (std::isnan(*value) && std::isnan(result.real(row))));
    } else {
      ASSERT_EQ(result.integer(row), *value);
    }
  }
}

template <class T>
void expectComparisons(const Column& left, const Column& right, void (*loop)(Comparison, detail::KernelRun&)) {
  for (std::size_t i = 0; i < 6; ++i) {
    const auto holds = [&](T a, T b) { return std::array{a == b, a != b, (a < b), a <= b, (a > b), a >= b}[i]; };
    expectLikeScalar<T>(left, right, [&](auto& run) { loop(static_cast<Comparison>(i), run); }, holds);
    Column numbers = left;
    numbers.type = std::is_same_v<T, double> ? Type::Double : Type::Long;
    Selection selected;
    selectCompared(static_cast<Comparison>(i), numbers, right.words[0], left.size(), selected);
    std::vector<std::uint32_t> expected;
    for (std::uint32_t row = 0; row < left.size(); ++row) {
      if (!left.isNull(row) && holds(std::bit_cast<T>(left.words[row]), std::bit_cast<T>(right.words[0])))
        expected.push_back(row);
    }
    ASSERT_TRUE(std::ranges::equal(selected, expected));
  }
}

void expectNumbers(std::mt19937& random, std::size_t rows) {
  const std::array<std::int64_t, 6> integers{INT64_MIN, -1, 0, 1, (1LL << 53) + 1, INT64_MAX};
  const Column m = randomColumn(random, rows, integers);
  const Column n = randomColumn(random, rows, integers);
  expectComparisons<std::int64_t>(m, n, compareIntegers);
  std::pair<std::uint64_t, std::uint64_t> halves;
  for (const std::uint64_t word : m.words)
    halves = {halves.first + word % (1ULL << 32U), halves.second + ((word + (1ULL << 63U)) >> 32U)};
  ASSERT_EQ(sumHalves(m.words), halves);
  ASSERT_EQ(static_cast<std::int64_t>(greatestFlipped(m.words, 1ULL << 63U) ^ 1ULL << 63U), std::ranges::max(m.words));
  expectLikeScalar<std::int64_t>(m, n, integersToReals, [](auto a, auto /*b*/) { return static_cast<double>(a); });
  for (const bool subtract : {false, true}) {
    expectLikeScalar<std::int64_t>(
        m, n, [&](auto& run) { sumIntegers(subtract, run); },
        [&](auto a, auto b) {
          return (subtract ? __builtin_sub_overflow(a, b, &a) : __builtin_add_overflow(a, b, &a)) ? std::nullopt
                                                                                                  : std::optional(a);
        });
  }
  const auto reals =
      std::bit_cast<std::array<std::int64_t, 6>>(std::array{0.0, -0.0, 0.1, -3e300, HUGE_VAL, std::nan("")});
  const Column x = randomColumn(random, rows, reals);
  const Column y = randomColumn(random, rows, reals);
  expectComparisons<double>(x, y, compareReals);
  for (std::size_t i = 0; i < 4; ++i) {
    expectLikeScalar<double>(
        x, y, [&](auto& run) { computeReals(static_cast<Arithmetic>(i), run); },
        [&](double a, double b) { return std::array{a + b, a - b, a * b, a / b}[i]; });
  }
}

void expectFlags(std::mt19937& random, std::size_t rows) {
  const std::array<std::int64_t, 3> choices{0, 0, 1};
  Column flags = randomColumn(random, rows, choices);
  Selection selected;
  selectTrueRows(flags, rows, selected);
  std::vector<std::uint32_t> expected;
  for (std::uint32_t row = 0; row < rows; ++row) {
    if (!flags.isNull(row) && flags.integer(row) == 1) expected.push_back(row);
  }
  ASSERT_TRUE(std::ranges::equal(selected, expected));

  Column others = randomColumn(random, rows, choices);
  flags.nulls.clear();
  others.nulls.clear();
  for (const bool isAnd : {false, true}) {
    expectLikeScalar<std::int64_t>(
        flags, others, [&](auto& run) { connectBooleans(isAnd, run); },
        [&](auto a, auto b) { return isAnd ? a & b : a | b; });
  }
}

void expectRises(std::mt19937& random, std::size_t rows) {
  std::vector<std::int64_t> times(rows + 2);
  const std::size_t odd = 1 + random() % (rows + 1);
  const std::int64_t step = static_cast<std::int64_t>(random() % 6) - 1;
  for (std::size_t i = 1; i < times.size(); ++i) times[i] = times[i - 1] + (i == odd ? step : 2);
  ASSERT_EQ(risesWithin(times, 1, 3), step >= 1 && step <= 3);
}

TEST(VectorLoops, EveryInstructionSetAgreesWithScalarCode) {
  for (const std::int64_t target : hwy::SupportedAndGeneratedTargets()) {
    SCOPED_TRACE(hwy::TargetName(target));
    hwy::SetSupportedTargetsForTest(target);
    std::mt19937 random(1);
    for (std::size_t rows = 1; rows < 200; ++rows) {
      expectNumbers(random, rows);
      expectFlags(random, rows);
      expectRises(random, rows);
    }
  }
  hwy::SetSupportedTargetsForTest(0);
}

}  // namespace
}  // namespace nostos
