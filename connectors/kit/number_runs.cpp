// The loops have no branches, so the compiler gives each value a lane of a vector.
#include "connectors/kit/number_runs.h"

#include "connectors/kit/fast_fields.h"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "connectors/kit/number_runs.cpp"
#include <hwy/foreach_target.h>
#include <hwy/highway.h>

HWY_BEFORE_NAMESPACE();
namespace nostos::HWY_NAMESPACE {

using Word = std::uint64_t;

/// One for zero and zero for the rest, of numbers below 2^63.
HWY_INLINE Word isZero(Word value) { return (value - 1) >> 63; }

/// As loadDigits, with a zero in place of a minus.
HWY_INLINE Word digitsOfText(Word text, Word size, Word negative) {
  return ((text ^ kEightZeros) & ~((negative << 8) - negative)) << ((64 - 8 * size) & 63);
}

/// Of a number below 2^52. Most instruction sets have no such conversion of 64 bits.
HWY_INLINE double exactReal(std::int64_t value) {
  return std::bit_cast<double>(value | std::bit_cast<std::int64_t>(0x1p52)) - 0x1p52;
}

bool readIntegerRunOnTarget(const NumberRun& run, std::int64_t* __restrict words) {
  Word anyDeclined = 0;
  for (std::size_t i = 0, count = run.count; i < count; ++i) {
    const Word size = run.sizes[i];
    const Word negative = isZero((run.texts[i] & 0xff) ^ '-');
    const Word digits = digitsOfText(run.texts[i], size, negative);
    words[i] = static_cast<std::int64_t>((valueOfDigits(digits) ^ (0 - negative)) + negative);
    anyDeclined |= nonDigits(digits) | (size - 1) >> 3 | isZero(size ^ negative);
  }
  return anyDeclined == 0;
}

// In 12.50 the mark's place is 00100, which is also the number to divide 1250 by.
bool readRealRunOnTarget(const NumberRun& run, char mark, std::int64_t* __restrict words) {
  const Word marks = static_cast<Word>(mark ^ '0') * 0x0101010101010101;
  Word anyDeclined = 0;
  for (std::size_t i = 0, count = run.count; i < count; ++i) {
    const Word size = run.sizes[i];
    const Word negative = isZero((run.texts[i] & 0xff) ^ '-');
    const Word text = digitsOfText(run.texts[i], size, negative);
    const Word place = nonDigits(text) >> 7;
    const Word isWhole = isZero(place);
    const Word before = place - 1 + isWhole;
    const Word markByte = (place << 8) - place;
    const Word digits = (text & before) << 8 | (text & ~(before | markByte));
    const double magnitude = exactReal(valueOfDigits(digits)) / exactReal(valueOfDigits(place | isWhole << 56));
    words[i] = static_cast<std::int64_t>(std::bit_cast<Word>(magnitude) | negative << 63);
    anyDeclined |=
        (place & (place - 1)) | ((text ^ marks) & markByte) | (size - 1) >> 3 | isZero(size ^ (negative + 1 - isWhole));
  }
  return anyDeclined == 0;
}

}  // namespace nostos::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace nostos {

HWY_EXPORT(readIntegerRunOnTarget);
HWY_EXPORT(readRealRunOnTarget);

bool readIntegerRun(const NumberRun& run, std::int64_t* words) {
  return HWY_DYNAMIC_DISPATCH(readIntegerRunOnTarget)(run, words);
}

bool readRealRun(const NumberRun& run, char mark, std::int64_t* words) {
  return HWY_DYNAMIC_DISPATCH(readRealRunOnTarget)(run, mark, words);
}

}  // namespace nostos
#endif
