// Counts, sums, extremes, and the first and last value.
#include <algorithm>

#include "operators/aggregates/aggregates.h"
#include "operators/expressions/vector_loops.h"
#include "operators/state/sortable_word.h"

namespace nostos {
namespace {

__extension__ using Int128 = __int128;

struct Count {
  std::int64_t count = 0;

  void add(const Column& /*values*/, std::size_t /*row*/) { ++count; }
  void addAll(const Column& /*values*/, std::size_t begin, std::size_t end) {
    count += static_cast<std::int64_t>(end - begin);
  }
  void merge(const Count& other) { count += other.count; }
  void finish(Column& results) const { results.appendInteger(count); }
};

/// Exact, so that a sum which passes 64 bits on the way and comes back is still right.
template <bool kMean>
struct IntegerSum {
  /// Packed, which makes the state a quarter smaller.
  struct [[gnu::packed, gnu::aligned(8)]] {
    Int128 value = 0;
  } sum;
  std::int64_t count = 0;

  void add(const Column& values, std::size_t row) {
    sum.value += values.integer(row);
    ++count;
  }
  void addAll(const Column& values, std::size_t begin, std::size_t end) {
    const auto [low, high] = sumHalves({values.words.data() + begin, end - begin});
    sum.value += (Int128{high} << 32) + low - (Int128{end - begin} << 63);
    count += static_cast<std::int64_t>(end - begin);
  }
  void merge(const IntegerSum& other) {
    sum.value += other.sum.value;
    count += other.count;
  }
  bool finish(Column& results) const {
    const auto narrow = static_cast<std::int64_t>(sum.value);
    const bool fits = narrow == sum.value;
    if (count == 0 || (!kMean && !fits)) {
      results.appendNull();
      return count == 0;
    }
    if (kMean) {
      results.appendReal((fits ? static_cast<double>(narrow) : static_cast<double>(sum.value)) /
                         static_cast<double>(count));
    } else {
      results.appendInteger(narrow);
    }
    return true;
  }
};

template <bool kMean>
struct RealSum {
  double sum = 0;
  std::int64_t count = 0;

  void add(const Column& values, std::size_t row) {
    sum += values.real(row);
    ++count;
  }
  void merge(const RealSum& other) {
    sum += other.sum;
    count += other.count;
  }
  void finish(Column& results) const {
    if (count == 0) {
      results.appendNull();
    } else {
      results.appendReal(kMean ? sum / static_cast<double>(count) : sum);
    }
  }
};

/// Keeps the greatest sortable word. For a minimum all words are inverted.
template <bool kGreatest, bool kReal>
struct NumberExtreme {
  static constexpr std::uint64_t kFlip = kGreatest ? 0 : ~std::uint64_t{0};
  std::uint64_t best = 0;
  std::uint64_t any = 0;

  static std::uint64_t wordOf(const Column& values, std::size_t row) {
    return (kReal ? sortableReal(values.real(row)) : values.integer(row) ^ kSignBit) ^ kFlip;
  }
  void add(const Column& values, std::size_t row) { merge({wordOf(values, row), 1}); }
  void addAll(const Column& values, std::size_t begin, std::size_t end)
    requires(!kReal)
  {
    merge({greatestFlipped({values.words.data() + begin, end - begin}, kSignBit ^ kFlip), 1});
  }
  void merge(const NumberExtreme& other) {
    best = std::max(best, other.best);
    any |= other.any;
  }
  void finish(Column& results) const {
    if (any == 0) return results.appendNull();
    if (kReal) {
      results.appendReal(realOfSortable(best ^ kFlip));
    } else {
      results.appendInteger(best ^ kFlip ^ kSignBit);
    }
  }
};

template <bool kGreatest>
struct TextExtreme {
  std::optional<std::string> best;

  void offer(std::string_view text) {
    if (!best || (kGreatest ? text > *best : text < *best)) best = text;
  }
  void add(const Column& values, std::size_t row) { offer(values.text(row)); }
  void merge(const TextExtreme& other) {
    if (other.best) offer(*other.best);
  }
  void finish(Column& results) const {
    if (best) {
      results.appendText(*best);
    } else {
      results.appendNull();
    }
  }
  void persist(Archive& archive) { archive(best); }
};

/// The value with the greatest rank, which grows or falls with the row's position. Zero is no value.
template <bool kLast>
struct NumberAtEdge {
  std::uint64_t rank = 0;
  std::int64_t word = 0;

  static std::uint64_t rankOf(std::uint64_t position) { return kLast ? position + 1 : ~position; }
  void add(const Column& values, std::size_t row, std::uint64_t position) {
    merge({rankOf(position), values.integer(row)});
  }
  void merge(const NumberAtEdge& other) {
    if (other.rank > rank) *this = other;
  }
  void finish(Column& results) const {
    if (rank == 0) {
      results.appendNull();
    } else {
      results.appendInteger(word);
    }
  }
};

template <bool kLast>
struct TextAtEdge {
  std::uint64_t rank = 0;
  std::string text;

  void add(const Column& values, std::size_t row, std::uint64_t position) {
    if (NumberAtEdge<kLast>::rankOf(position) <= rank) return;
    rank = NumberAtEdge<kLast>::rankOf(position);
    text = values.text(row);
  }
  void merge(const TextAtEdge& other) {
    if (other.rank > rank) *this = other;
  }
  void finish(Column& results) const {
    if (rank == 0) {
      results.appendNull();
    } else {
      results.appendText(text);
    }
  }
  void persist(Archive& archive) { archive(rank, text); }
};

BoundAggregate bindCount(std::span<const Type> types) {
  return BoundAggregate::of<Count>({types.begin(), types.end()}, Type::Long);
}

template <bool kMean>
BoundAggregate bindSum(std::span<const Type> types) {
  if (types[0] == Type::Double) return BoundAggregate::of<RealSum<kMean>>({Type::Double}, Type::Double);
  return BoundAggregate::of<IntegerSum<kMean>>({isIntegral(types[0]) ? types[0] : Type::Long},
                                               kMean ? Type::Double : Type::Long);
}

template <bool kGreatest>
BoundAggregate bindExtreme(std::span<const Type> types) {
  const Type type = types[0];
  if (type == Type::String) return BoundAggregate::of<TextExtreme<kGreatest>>({type}, type);
  if (type == Type::Double) return BoundAggregate::of<NumberExtreme<kGreatest, true>>({type}, type);
  return BoundAggregate::of<NumberExtreme<kGreatest, false>>({type}, type);
}

template <bool kLast>
BoundAggregate bindEdge(std::span<const Type> types) {
  const Type type = types[0];
  if (type == Type::String) return BoundAggregate::of<TextAtEdge<kLast>>({type}, type);
  return BoundAggregate::of<NumberAtEdge<kLast>>({type}, type);
}

}  // namespace

void addAggregateFunctions(Catalogue& catalogue) {
  catalogue.add(
      AggregateSpec{"COUNT", "The number of values that are not null, or with '*' of rows.", 1, true, bindCount});
  catalogue.add(
      AggregateSpec{"SUM", "The sum. That of integers is exact, and null past 64 bits.", 1, false, bindSum<false>});
  catalogue.add(AggregateSpec{"AVG", "The mean.", 1, false, bindSum<true>});
  catalogue.add(AggregateSpec{"MIN", "The least value. Text compares by bytes.", 1, true, bindExtreme<false>});
  catalogue.add(
      AggregateSpec{"MAX", "The greatest value. NaN is greater than every number.", 1, true, bindExtreme<true>});
  catalogue.add(AggregateSpec{"FIRST", "The value of the earliest row that has one.", 1, true, bindEdge<false>});
  catalogue.add(AggregateSpec{"LAST", "The value of the latest row that has one.", 1, true, bindEdge<true>});
}

}  // namespace nostos
