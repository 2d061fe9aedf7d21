#include "apps/service/time_reduction.h"

#include <gtest/gtest.h>

#include <algorithm>
#include <cmath>
#include <random>

namespace nostos {
namespace {

using Detail = TimeReduction::Detail;
using Figures = TimeReduction::Figures;

/// Columns are a group and a value, which is sometimes null or NaN. There is an outage of a day in the middle.
Batch readings(std::size_t rows, std::size_t groups) {
  std::mt19937 random(1);
  BatchBuilder builder({{"host", Type::String}, {"v", Type::Double}});
  Time time = 0;
  for (std::size_t row = 0; row < rows; ++row, time += (row == rows / 2 ? kDay : 0) + (random() % 3) * kSecond) {
    builder.column(0).appendText(std::to_string(random() % groups));
    builder.column(1).appendReal(random() % 50 == 0 ? NAN : static_cast<double>(random() % 100'000) - 500);
    if (random() % 50 == 0) builder.column(1).setNull(row);
    builder.appendInterval(time, kInfinity);
  }
  return builder.take();
}

void expectEachEntryIsExact(const TimeReduction& reduction, const Batch& rows) {
  std::map<std::pair<std::size_t, std::uint32_t>, std::pair<std::uint64_t, Figures>> expected;
  for (std::size_t row = 0; row < rows.size(); ++row) {
    const auto bucket =
        std::ranges::lower_bound(reduction.buckets(), rows.start(row), {}, &TimeReduction::Bucket::last);
    if (bucket == reduction.buckets().end() || bucket->first > rows.start(row)) continue;
    const std::uint32_t group = reduction.groups().find(rows.column(0).text(row))->second;
    auto& [count, figures] = expected[{bucket - reduction.buckets().begin(), group}];
    ++count;
    const double value = rows.column(1).real(row);
    if (!rows.column(1).isNull(row) && !std::isnan(value)) figures.add({1, value, value, value, value});
  }
  ASSERT_EQ(reduction.entries().size(), expected.size());
  const auto tied = [](const Figures& each) {
    return std::tuple(each.count, each.sum, each.least, each.greatest, each.latest);
  };
  for (std::size_t index = 0; index < expected.size(); ++index) {
    const TimeReduction::Entry& entry = reduction.entries()[index];
    const auto& [count, figures] = expected.at({entry.bucket, entry.group});
    ASSERT_EQ(entry.rows, count);
    ASSERT_EQ(tied(reduction.figuresOf(index)[0]), tied(figures));
  }
}

std::uint64_t rowsIn(const TimeReduction& reduction) {
  std::uint64_t rows = 0;
  for (const TimeReduction::Entry& entry : reduction.entries()) rows += entry.rows;
  return rows;
}

TEST(TimeReduction, StaysExactAndBoundedHoweverTheRowsAreBatched) {
  const Batch rows = readings(20'000, 5);
  for (const Detail detail : {Detail::Even, Detail::FinerWhenNewer}) {
    for (const std::size_t step : {1, 777, 20'000}) {
      TimeReduction reduction({0}, {1}, detail, 1000);
      for (std::size_t row = 0; row < rows.size(); row += step)
        reduction.append(rows.slice(row, std::min(rows.size(), row + step)));
      EXPECT_LE(reduction.entries().size(), 500U);
      EXPECT_EQ(rowsIn(reduction), rows.size());
      expectEachEntryIsExact(reduction, rows);
    }
  }
}

TEST(TimeReduction, KeepsAnOutageAsAGap) {
  const Batch rows = readings(20'000, 1);
  TimeReduction reduction({}, {1}, Detail::Even, 200);
  reduction.append(rows);
  for (const TimeReduction::Bucket& bucket : reduction.buckets()) EXPECT_LT(bucket.last - bucket.first, kDay);
}

TEST(TimeReduction, KeepsNewerTimesInMoreDetail) {
  TimeReduction reduction({}, {1}, Detail::FinerWhenNewer, 200);
  reduction.append(readings(20'000, 1));
  EXPECT_GT(reduction.entries().front().rows, 10 * reduction.entries()[reduction.entries().size() - 2].rows);
}

TEST(TimeReduction, GivesARangeInFewerBuckets) {
  const Batch rows = readings(20'000, 3);
  TimeReduction reduction({0}, {1}, Detail::Even);
  reduction.append(rows);
  const TimeReduction part = reduction.between(kHour, 2 * kHour, 10);
  EXPECT_LE(part.buckets().size(), 20U);
  EXPECT_NEAR(static_cast<double>(part.buckets().front().first), kHour, kMinute);
  EXPECT_NEAR(static_cast<double>(part.buckets().back().last), 2 * kHour, kMinute);
  expectEachEntryIsExact(part, rows);
  EXPECT_TRUE(reduction.between(-2, -1, 10).buckets().empty());
}

TEST(TimeReduction, GivesUpOnTooManyGroups) {
  TimeReduction reduction({0}, {1}, Detail::Even);
  reduction.append(readings(20'000, 5000));
  EXPECT_FALSE(reduction.isKept());
  EXPECT_TRUE(reduction.entries().empty());
}

}  // namespace
}  // namespace nostos
