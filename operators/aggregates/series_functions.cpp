// Functions of a series, whose partial results merge only with those of the rows that follow.
#include <algorithm>

#include "nostos/catalogue.h"
#include "operators/aggregates/aggregates.h"

namespace nostos {
namespace {

struct Reading {
  Time time = 0;
  double value = 0;
};

/// A stretch of readings is its two ends and a sum over its neighbouring pairs. Two stretches merge by adding the one
/// pair between them: the counter 3, 5 has risen by 2, the counter 1, 4 by 3, and together with the reset to 1 by 6.
template <class Measure>
struct Stretch {
  std::int64_t count = 0;
  Reading first;
  Reading last;
  double sum = 0;

  void add(const Column& times, const Column& values, std::size_t row) {
    const Reading reading{&times == &values ? 0 : times.integer(row), values.real(row)};
    merge({1, reading, reading, 0});
  }
  void merge(const Stretch& later) {
    if (later.count == 0) return;
    if (count == 0) return void(*this = later);
    sum += Measure::between(last, later.first) + later.sum;
    last = later.last;
    count += later.count;
  }
  void finish(Column& results) const {
    if (count == 0 || (Measure::kPerSecond && last.time == first.time)) return results.appendNull();
    results.appendReal(Measure::kPerSecond ? sum / secondsBetween(first, last) : sum);
  }
  static double secondsBetween(const Reading& a, const Reading& b) {
    return static_cast<double>(__int128_t{b.time} - a.time) / kSecond;
  }
};

template <bool kRate>
struct Rise {
  static constexpr bool kPerSecond = kRate;
  static double between(const Reading& a, const Reading& b) { return b.value < a.value ? b.value : b.value - a.value; }
};

struct Trapezoid {
  static constexpr bool kPerSecond = false;
  static double between(const Reading& a, const Reading& b) {
    return (a.value + b.value) / 2 * Stretch<Trapezoid>::secondsBetween(a, b);
  }
};

/// Its rows turn an earlier mean m into `kept * m + added`. The first value stands for the mean before them all.
struct MovingMean {
  std::int64_t count = 0;
  double first = 0;
  double kept = 1;
  double added = 0;

  void add(const Column& values, const Column& weights, std::size_t row) {
    merge({1, values.real(row), 1 - weights.real(row), weights.real(row) * values.real(row)});
  }
  void merge(const MovingMean& later) {
    if (later.count == 0) return;
    if (count == 0) first = later.first;
    kept *= later.kept;
    added = added * later.kept + later.added;
    count += later.count;
  }
  void finish(Column& results) const {
    if (count == 0) return results.appendNull();
    results.appendReal(count == 1 ? first : kept * first + added);
  }
};

struct SortedTexts {
  /// Each key and its text.
  std::vector<std::pair<std::string, std::string>> entries;

  void add(const Column& texts, const Column& keys, std::size_t row) {
    entries.emplace_back(keys.text(row), texts.text(row));
  }
  void merge(const SortedTexts& later) { entries.insert(entries.end(), later.entries.begin(), later.entries.end()); }
  void finish(Column& results) {
    if (entries.empty()) return results.appendNull();
    std::ranges::stable_sort(entries, {}, &std::pair<std::string, std::string>::first);
    for (const auto& entry : entries) results.chars.append(entry.second.data(), entry.second.size());
    results.appendText({});
  }
  void persist(Archive& archive) { archive(entries); }
};

}  // namespace

std::optional<BoundAggregate> bindSeriesFunction(std::string_view name) {
  const std::vector timed{Type::Timestamp, Type::Double};
  if (name == "INCREASE") return BoundAggregate::of<Stretch<Rise<false>>>({Type::Double}, Type::Double);
  if (name == "RATE") return BoundAggregate::of<Stretch<Rise<true>>>(timed, Type::Double);
  if (name == "INTEGRAL") return BoundAggregate::of<Stretch<Trapezoid>>(timed, Type::Double);
  if (name == "EWMA") return BoundAggregate::of<MovingMean>({Type::Double, Type::Double}, Type::Double);
  if (name == "CONCAT_SORTED") return BoundAggregate::of<SortedTexts>({Type::String, Type::String}, Type::String);
  return std::nullopt;
}

void addSeriesFunctions(Catalogue& catalogue) {
  catalogue.add(AggregateSpec{
      "INCREASE", "How much a counter rose from the first row to the last. A fall counts as a reset to zero."});
  catalogue.add(AggregateSpec{
      "RATE", "INCREASE for each second from the first row to the last. Takes 'value', or ['time', 'value'].", 2});
  catalogue.add(AggregateSpec{"INTEGRAL",
                              "The area under the straight lines between the rows, in value times seconds. Takes "
                              "'value', or ['time', 'value'].",
                              2});
  catalogue.add(AggregateSpec{
      "EWMA",
      "Of ['value', 'weight'], a mean that begins at the first value and moves that share of the way to each next.",
      2});
  catalogue.add(AggregateSpec{
      "CONCAT_SORTED", "Of ['text', 'key'], the texts joined in the order of the keys as text, ties as they came.", 2,
      true});
}

}  // namespace nostos
