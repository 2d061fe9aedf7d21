#include "connectors/csv/line_scan.h"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "connectors/csv/line_scan.cpp"
#include <hwy/foreach_target.h>
#include <hwy/highway.h>

HWY_BEFORE_NAMESPACE();
namespace nostos::HWY_NAMESPACE {

namespace hn = hwy::HWY_NAMESPACE;

constexpr std::size_t kBlock = 64;

/// One bit for each byte of a block.
struct BlockBits {
  std::uint64_t delimiters = 0;
  /// Line breaks and quotes.
  std::uint64_t stops = 0;
};

HWY_INLINE BlockBits classify(const char* block, char delimiter) {
  const hn::CappedTag<std::uint8_t, kBlock> tag;
  BlockBits bits;
  for (std::size_t at = 0; at < kBlock; at += hn::Lanes(tag)) {
    const auto bytes = hn::LoadU(tag, reinterpret_cast<const std::uint8_t*>(block) + at);
    const auto stops = hn::Or(hn::Or(hn::Eq(bytes, hn::Set(tag, '\n')), hn::Eq(bytes, hn::Set(tag, '\r'))),
                              hn::Eq(bytes, hn::Set(tag, '"')));
    std::uint64_t delimiterBits = 0;
    std::uint64_t stopBits = 0;
    hn::StoreMaskBits(tag, hn::Eq(bytes, hn::Set(tag, static_cast<std::uint8_t>(delimiter))),
                      reinterpret_cast<std::uint8_t*>(&delimiterBits));
    hn::StoreMaskBits(tag, stops, reinterpret_cast<std::uint8_t*>(&stopBits));
    bits.delimiters |= delimiterBits << at;
    bits.stops |= stopBits << at;
  }
  return bits;
}

HWY_INLINE std::uint64_t bitsOf(const char* block, char wanted) {
  const hn::CappedTag<std::uint8_t, kBlock> tag;
  std::uint64_t bits = 0;
  for (std::size_t at = 0; at < kBlock; at += hn::Lanes(tag)) {
    const auto bytes = hn::LoadU(tag, reinterpret_cast<const std::uint8_t*>(block) + at);
    std::uint64_t some = 0;
    hn::StoreMaskBits(tag, hn::Eq(bytes, hn::Set(tag, static_cast<std::uint8_t>(wanted))),
                      reinterpret_cast<std::uint8_t*>(&some));
    bits |= some << at;
  }
  return bits;
}

/// Hides the delimiters in quotes, one block of a line after the other. A byte is in quotes if an odd number of them
/// has come up to it:   text    "a,b",c
///                      quotes  1000100
///                      inside  1111000
class QuoteMask {
 public:
  /// Leaves only line breaks as stops, and says whether the quotes before the first are of the plain kind.
  HWY_INLINE bool apply(const char* block, BlockBits& bits) {
    const std::uint64_t quotes = bitsOf(block, '"');
    std::uint64_t inside = quotes;
#pragma GCC unroll 6
    for (unsigned shift = 1; shift < kBlock; shift *= 2) inside ^= inside << shift;
    inside ^= wasInside_;
    bits.delimiters &= ~inside;
    const std::uint64_t closing = quotes & ~inside;
    const std::uint64_t mayOpen = (bits.delimiters | closing) << 1 | mayOpenNext_;
    const std::uint64_t afterClosing = closing << 1 | closedLast_;
    const std::uint64_t strays = (quotes & inside & ~mayOpen) | (afterClosing & ~(bits.delimiters | bits.stops));
    bits.stops &= ~quotes;
    wasInside_ = 0 - (inside >> 63);
    mayOpenNext_ = (bits.delimiters | closing) >> 63;
    closedLast_ = closing >> 63;
    return ((strays | (bits.stops & inside)) & (bits.stops ^ (bits.stops - 1))) == 0;
  }

 private:
  std::uint64_t wasInside_ = 0;
  std::uint64_t mayOpenNext_ = 1;
  std::uint64_t closedLast_ = 0;
};

// Blocks are counted from each line's beginning, so lines of one shape take the same branches.
template <bool kTakesQuotes>
std::size_t scanWhilePlain(std::string_view bytes, std::size_t from, std::size_t stop, char delimiter,
                           RecordTable& table) {
  const std::size_t fields = table.fields;
  std::size_t size = table.size;
  for (std::uint32_t* row = table.row(size); from < stop && size < table.capacity; ++size, row += fields + 3) {
    std::size_t count = 0;
    std::size_t end = from;
    for (QuoteMask quotes; end < bytes.size(); end += kBlock) {
      BlockBits bits = classify(bytes.data() + end, delimiter);
      if (kTakesQuotes && !quotes.apply(bytes.data() + end, bits)) {
        end = bytes.size();
        break;
      }
      std::uint64_t delimiters = bits.delimiters & (bits.stops - 1) & ~bits.stops;
      std::size_t field = count;
      count += hwy::PopCount(delimiters);
      for (; field < fields && delimiters != 0; delimiters &= delimiters - 1) {
        row[++field] = static_cast<std::uint32_t>(end + hwy::Num0BitsBelowLS1Bit_Nonzero64(delimiters));
      }
      if (bits.stops != 0) {
        end += hwy::Num0BitsBelowLS1Bit_Nonzero64(bits.stops);
        break;
      }
    }
    if (end >= bytes.size() || bytes[end] == '"') break;
    row[0] = static_cast<std::uint32_t>(from);
    if (count < fields) row[count + 1] = static_cast<std::uint32_t>(end);
    row[fields + 1] = static_cast<std::uint32_t>(count + 1);
    row[fields + 2] = static_cast<std::uint32_t>(end);
    from = end + 1;
    if (bytes[end] == '\r' && from < bytes.size() && bytes[from] == '\n') ++from;
  }
  table.size = size;
  return from;
}

std::size_t scanLinesOnTarget(std::string_view bytes, std::size_t from, std::size_t stop, char delimiter,
                              RecordTable& table) {
  if (!table.hasQuotes) from = scanWhilePlain<false>(bytes, from, stop, delimiter, table);
  if (from >= stop || table.size == table.capacity) return from;
  table.hasQuotes = true;
  return scanWhilePlain<true>(bytes, from, stop, delimiter, table);
}

}  // namespace nostos::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace nostos {

HWY_EXPORT(scanLinesOnTarget);

std::size_t scanLines(std::string_view bytes, std::size_t from, std::size_t stop, char delimiter, RecordTable& table) {
  return HWY_DYNAMIC_DISPATCH(scanLinesOnTarget)(bytes, from, stop, delimiter, table);
}

}  // namespace nostos
#endif
