// Highway compiles this file once for each instruction set, and the compiler vectorises the plain loops for each.
#include "operators/expressions/vector_loops.h"

#include <array>

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "operators/expressions/vector_loops.cpp"
#include <hwy/foreach_target.h>
#include <hwy/highway.h>

HWY_BEFORE_NAMESPACE();
namespace nostos::HWY_NAMESPACE {

namespace hn = hwy::HWY_NAMESPACE;
using detail::KernelRun;

template <class T, class Compute>
HWY_INLINE void combine(KernelRun& run, Compute compute) {
  const std::int64_t* left = run.arguments[0]->words.data();
  const std::int64_t* right = run.arguments[1]->words.data();
  std::int64_t* HWY_RESTRICT out = run.result.words.data();
  const std::size_t rows = run.rows;
  for (std::size_t row = 0; row < rows; ++row) {
    out[row] = std::bit_cast<std::int64_t>(compute(std::bit_cast<T>(left[row]), std::bit_cast<T>(right[row])));
  }
}

template <class T>
HWY_INLINE void compare(Comparison comparison, KernelRun& run) {
  switch (comparison) {
    case Comparison::Equal: return combine<T>(run, [](T a, T b) -> std::int64_t { return a == b ? 1 : 0; });
    case Comparison::NotEqual: return combine<T>(run, [](T a, T b) -> std::int64_t { return a != b ? 1 : 0; });
    case Comparison::Less: return combine<T>(run, [](T a, T b) -> std::int64_t { return a < b ? 1 : 0; });
    case Comparison::LessOrEqual: return combine<T>(run, [](T a, T b) -> std::int64_t { return a <= b ? 1 : 0; });
    case Comparison::Greater: return combine<T>(run, [](T a, T b) -> std::int64_t { return a > b ? 1 : 0; });
    case Comparison::GreaterOrEqual: return combine<T>(run, [](T a, T b) -> std::int64_t { return a >= b ? 1 : 0; });
  }
}

void compareIntegersLoop(Comparison comparison, KernelRun& run) { compare<std::int64_t>(comparison, run); }

void compareRealsLoop(Comparison comparison, KernelRun& run) { compare<double>(comparison, run); }

void computeRealsLoop(Arithmetic arithmetic, KernelRun& run) {
  switch (arithmetic) {
    case Arithmetic::Add: return combine<double>(run, [](double a, double b) { return a + b; });
    case Arithmetic::Subtract: return combine<double>(run, [](double a, double b) { return a - b; });
    case Arithmetic::Multiply: return combine<double>(run, [](double a, double b) { return a * b; });
    case Arithmetic::Divide: return combine<double>(run, [](double a, double b) { return a / b; });
  }
}

void sumIntegersLoop(bool subtract, KernelRun& run) {
  // a - b is a + ~b + 1, and a sum has overflowed if its sign differs from that of both terms.
  const std::uint64_t flip = subtract ? ~std::uint64_t{0} : 0;
  std::uint64_t overflows = 0;
  combine<std::uint64_t>(run, [&](std::uint64_t a, std::uint64_t b) {
    const std::uint64_t sum = a + (b ^ flip) - flip;
    overflows |= (a ^ sum) & (b ^ flip ^ sum);
    return sum;
  });
  if (static_cast<std::int64_t>(overflows) >= 0) return;
  for (std::size_t row = 0; row < run.rows; ++row) {
    const std::int64_t sum = run.result.words[row];
    const std::int64_t second = run.arguments[1]->words[row] ^ static_cast<std::int64_t>(flip);
    if (((run.arguments[0]->words[row] ^ sum) & (second ^ sum)) < 0) run.fail(row);
  }
}

void integersToRealsLoop(KernelRun& run) {
  const std::int64_t* in = run.arguments[0]->words.data();
  std::int64_t* HWY_RESTRICT out = run.result.words.data();
  const std::size_t rows = run.rows;
  for (std::size_t row = 0; row < rows; ++row) out[row] = std::bit_cast<std::int64_t>(static_cast<double>(in[row]));
}

void connectBooleansLoop(bool isAnd, KernelRun& run) {
  const Column& left = *run.arguments[0];
  const Column& right = *run.arguments[1];
  if (!left.hasNulls() && !right.hasNulls()) {
    if (isAnd) return combine<std::int64_t>(run, [](std::int64_t a, std::int64_t b) { return a & b; });
    return combine<std::int64_t>(run, [](std::int64_t a, std::int64_t b) { return a | b; });
  }
  const std::int64_t deciding = isAnd ? 0 : 1;
  run.result.nulls.resize(run.rows);
  for (std::size_t row = 0; row < run.rows; ++row) {
    const bool decided =
        (!left.isNull(row) && left.words[row] == deciding) || (!right.isNull(row) && right.words[row] == deciding);
    run.result.words[row] = decided ? deciding : 1 - deciding;
    run.result.nulls[row] = !decided && (left.isNull(row) || right.isNull(row)) ? 1 : 0;
  }
}

constexpr std::size_t kRowsOfBlock = 64;

/// A bit for each of a block's words, from `test` on vectors of them.
template <class T, class Test>
HWY_INLINE std::uint64_t testBlock(const std::int64_t* words, T constant, Test test) {
  const hn::CappedTag<std::int64_t, 8> wordTag;
  const hn::Rebind<T, decltype(wordTag)> tag;
  std::uint64_t bits = 0;
  for (std::size_t at = 0; at < kRowsOfBlock; at += hn::Lanes(tag)) {
    std::uint64_t some = 0;
    hn::StoreMaskBits(tag, test(hn::BitCast(tag, hn::LoadU(wordTag, words + at)), hn::Set(tag, constant)),
                      reinterpret_cast<std::uint8_t*>(&some));
    bits |= some << at;
  }
  return bits;
}

/// Writes `first + i` for each bit i that is set, and up to a block's worth of rubbish behind them.
HWY_INLINE void writeRowsOf(std::uint64_t bits, std::size_t first, std::uint32_t* out) {
  const hn::CappedTag<std::uint32_t, 16> tag;
  auto rows = hn::Add(hn::Iota(tag, 0), hn::Set(tag, static_cast<std::uint32_t>(first)));
  for (std::size_t at = 0; at < kRowsOfBlock; at += hn::Lanes(tag)) {
    const std::uint64_t some = bits >> at & ((1U << hn::Lanes(tag)) - 1);
    hn::StoreU(hn::Compress(rows, hn::LoadMaskBits(tag, reinterpret_cast<const std::uint8_t*>(&some))), tag, out);
    out += hwy::PopCount(some);
    rows = hn::Add(rows, hn::Set(tag, static_cast<std::uint32_t>(hn::Lanes(tag))));
  }
}

template <class T, class Test>
HWY_INLINE void selectWhere(const std::int64_t* words, T constant, std::size_t rows, Selection& selected, Test test) {
  constexpr std::size_t kAhead = 6 * kRowsOfBlock;
  selected.resize(rows + kRowsOfBlock);
  std::size_t count = 0;
  for (std::size_t first = 0; first < rows; first += kRowsOfBlock) {
    std::uint64_t bits = 0;
    if (rows - first >= kRowsOfBlock) {
      for (std::size_t at = 0; at < kRowsOfBlock && first + kAhead + kRowsOfBlock <= rows; at += 8)
        __builtin_prefetch(words + first + kAhead + at);
      bits = testBlock(words + first, constant, test);
    } else {
      std::array<std::int64_t, kRowsOfBlock> rest{};
      std::copy(words + first, words + rows, rest.begin());
      bits = testBlock(rest.data(), constant, test) & ((std::uint64_t{1} << (rows - first)) - 1);
    }
    // Alarms are rare, so most blocks end here.
    if (bits == 0) continue;
    writeRowsOf(bits, first, selected.data() + count);
    count += hwy::PopCount(bits);
  }
  selected.resize(count);
}

template <class T>
HWY_INLINE void selectBy(Comparison comparison, const std::int64_t* words, T constant, std::size_t rows,
                         Selection& selected) {
  const auto where = [&](auto test) { selectWhere(words, constant, rows, selected, test); };
  switch (comparison) {
    case Comparison::Equal: return where([](auto a, auto b) HWY_ATTR { return hn::Eq(a, b); });
    case Comparison::NotEqual: return where([](auto a, auto b) HWY_ATTR { return hn::Not(hn::Eq(a, b)); });
    case Comparison::Less: return where([](auto a, auto b) HWY_ATTR { return hn::Lt(a, b); });
    case Comparison::Greater: return where([](auto a, auto b) HWY_ATTR { return hn::Lt(b, a); });
    case Comparison::LessOrEqual:
      return where([](auto a, auto b) HWY_ATTR { return hn::Or(hn::Lt(a, b), hn::Eq(a, b)); });
    case Comparison::GreaterOrEqual:
      return where([](auto a, auto b) HWY_ATTR { return hn::Or(hn::Lt(b, a), hn::Eq(a, b)); });
  }
}

void selectComparedLoop(Comparison comparison, const Column& numbers, std::int64_t constant, std::size_t rows,
                        Selection& selected) {
  if (numbers.type == Type::Double) {
    selectBy(comparison, numbers.words.data(), std::bit_cast<double>(constant), rows, selected);
  } else {
    selectBy(comparison, numbers.words.data(), constant, rows, selected);
  }
  if (!numbers.hasNulls()) return;
  std::size_t count = 0;
  for (const std::uint32_t row : selected) {
    selected[count] = row;
    count += numbers.nulls[row] == 0 ? 1 : 0;
  }
  selected.resize(count);
}

std::pair<std::uint64_t, std::uint64_t> sumHalvesLoop(const std::int64_t* words, std::size_t count) {
  std::uint64_t low = 0;
  std::uint64_t high = 0;
  for (std::size_t i = 0; i < count; ++i) {
    low += static_cast<std::uint64_t>(words[i]) & 0xFFFFFFFFU;
    high += (static_cast<std::uint64_t>(words[i]) >> 32U) ^ 0x80000000U;
  }
  return {low, high};
}

std::uint64_t greatestFlippedLoop(const std::int64_t* words, std::size_t count, std::uint64_t flip) {
  std::uint64_t greatest = 0;
  for (std::size_t i = 0; i < count; ++i) greatest = std::max(greatest, static_cast<std::uint64_t>(words[i]) ^ flip);
  return greatest;
}

bool risesWithinLoop(const std::int64_t* words, std::size_t count, std::uint64_t leastStep,
                     std::uint64_t greatestStep) {
  std::uint64_t wrong = 0;
  for (std::size_t i = 1; i < count; ++i) {
    const std::uint64_t step = static_cast<std::uint64_t>(words[i]) - static_cast<std::uint64_t>(words[i - 1]);
    wrong |= static_cast<std::uint64_t>(words[i] < words[i - 1]) |
             static_cast<std::uint64_t>(step - leastStep > greatestStep - leastStep);
  }
  return wrong == 0;
}

}  // namespace nostos::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace nostos {

HWY_EXPORT(compareIntegersLoop);
HWY_EXPORT(compareRealsLoop);
HWY_EXPORT(risesWithinLoop);
HWY_EXPORT(sumHalvesLoop);
HWY_EXPORT(greatestFlippedLoop);
HWY_EXPORT(computeRealsLoop);
HWY_EXPORT(sumIntegersLoop);
HWY_EXPORT(integersToRealsLoop);
HWY_EXPORT(connectBooleansLoop);
HWY_EXPORT(selectComparedLoop);

void compareIntegers(Comparison comparison, detail::KernelRun& run) {
  HWY_DYNAMIC_DISPATCH(compareIntegersLoop)(comparison, run);
}

void compareReals(Comparison comparison, detail::KernelRun& run) {
  HWY_DYNAMIC_DISPATCH(compareRealsLoop)(comparison, run);
}

void computeReals(Arithmetic arithmetic, detail::KernelRun& run) {
  HWY_DYNAMIC_DISPATCH(computeRealsLoop)(arithmetic, run);
}

void sumIntegers(bool subtract, detail::KernelRun& run) { HWY_DYNAMIC_DISPATCH(sumIntegersLoop)(subtract, run); }

void integersToReals(detail::KernelRun& run) { HWY_DYNAMIC_DISPATCH(integersToRealsLoop)(run); }

void connectBooleans(bool isAnd, detail::KernelRun& run) { HWY_DYNAMIC_DISPATCH(connectBooleansLoop)(isAnd, run); }

void selectTrueRows(const Column& flags, std::size_t rows, Selection& selected) {
  selectCompared(Comparison::Equal, flags, 1, rows, selected);
}

void selectCompared(Comparison comparison, const Column& numbers, std::int64_t constant, std::size_t rows,
                    Selection& selected) {
  HWY_DYNAMIC_DISPATCH(selectComparedLoop)(comparison, numbers, constant, rows, selected);
}

std::pair<std::uint64_t, std::uint64_t> sumHalves(std::span<const std::int64_t> words) {
  return HWY_DYNAMIC_DISPATCH(sumHalvesLoop)(words.data(), words.size());
}

std::uint64_t greatestFlipped(std::span<const std::int64_t> words, std::uint64_t flip) {
  return HWY_DYNAMIC_DISPATCH(greatestFlippedLoop)(words.data(), words.size(), flip);
}

bool risesWithin(std::span<const std::int64_t> words, std::uint64_t leastStep, std::uint64_t greatestStep) {
  return HWY_DYNAMIC_DISPATCH(risesWithinLoop)(words.data(), words.size(), leastStep, greatestStep);
}

}  // namespace nostos
#endif
