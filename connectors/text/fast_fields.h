// Short cuts for the commonest spellings of values. Each declines what it is not sure of, and reads padded bytes.
#pragma once

#include <array>
#include <bit>
#include <cstdint>
#include <cstring>
#include <string_view>

#include "nostos/time.h"

namespace nostos {

static_assert(std::endian::native == std::endian::little);

template <class Word>
Word loadWord(const char* bytes) {
  Word word;
  std::memcpy(&word, bytes, sizeof word);
  return word;
}

/// Reads one to eight digits at once.
inline bool readFewDigits(const char* text, std::size_t count, std::int64_t& value) {
  std::uint64_t digits = (loadWord<std::uint64_t>(text) ^ 0x3030303030303030) << (64 - 8 * count);
  if (((digits | (digits + 0x7676767676767676)) & 0x8080808080808080) != 0) return false;
  digits = (digits * (10 << 8 | 1)) >> 8 & 0x00ff00ff00ff00ff;
  digits = (digits * (100 << 16 | 1)) >> 16 & 0x0000ffff0000ffff;
  value = static_cast<std::int64_t>((digits * (std::uint64_t{10000} << 32 | 1)) >> 32);
  return true;
}

inline bool readManyDigits(const char* text, std::size_t count, std::int64_t& value) {
  if (count == 0 || count > 19 || (count == 19 && text[0] == '9')) return false;
  const std::size_t first = (count - 1) % 8 + 1;
  if (!readFewDigits(text, first, value)) return false;
  for (std::size_t at = first; at < count; at += 8) {
    std::int64_t more = 0;
    if (!readFewDigits(text + at, 8, more)) return false;
    value = value * 100'000'000 + more;
  }
  return true;
}

/// Reads one to nineteen digits, as long as they fit.
[[gnu::always_inline]] inline bool readDigits(const char* text, std::size_t count, std::int64_t& value) {
  return count - 1 < 8 ? readFewDigits(text, count, value) : readManyDigits(text, count, value);
}

/// Reads ISO times that differ from a known one only in their seconds and fraction.
class SameMinute {
 public:
  /// `time` is what `text` means.
  void remember(std::string_view text, Time time) {
    size_ = 0;
    if (text.size() < kFractionAt - 1 || text[kSecondsAt - 1] != ':' || text[kSecondsAt - 4] != ':') return;
    std::size_t end = kFractionAt - 1;
    digits_ = 0;
    if (end < text.size() && text[end] == '.') {
      for (++end; end < text.size() && text[end] >= '0' && text[end] <= '9'; ++end) ++digits_;
    }
    if (text.size() > kWords * 8 || digits_ > 9) return;
    std::array<char, kWords * 8> mask{};
    std::memset(mask.data(), -1, text.size());
    std::memset(mask.data() + kSecondsAt, 0, 2);
    std::memset(mask.data() + kFractionAt, 0, digits_);
    for (std::size_t i = 0; i < kWords; ++i) {
      mask_[i] = loadWord<std::uint64_t>(mask.data() + 8 * i);
      known_[i] = loadWord<std::uint64_t>(text.data() + 8 * i);
    }
    scale_ = kSecond;
    for (std::size_t i = 0; i < digits_; ++i) scale_ /= 10;
    minute_ = 0;
    size_ = text.size();
    Time within = 0;
    const bool usable = read(text.data(), text.size(), within);
    minute_ = time - within;
    if (!usable || minute_ % kMinute != 0 || minute_ >= kMaxTime) size_ = 0;
  }

  bool read(const char* text, std::size_t size, Time& time) const {
    if (size != size_ || size == 0) return false;
    std::uint64_t differences = 0;
    for (std::size_t i = 0; i < kWords; ++i)
      differences |= (loadWord<std::uint64_t>(text + 8 * i) ^ known_[i]) & mask_[i];
    const unsigned tens = static_cast<unsigned char>(text[kSecondsAt] - '0');
    const unsigned ones = static_cast<unsigned char>(text[kSecondsAt + 1] - '0');
    std::int64_t fraction = 0;
    if (differences != 0 || tens > 5 || ones > 9 ||
        (digits_ > 0 && !readDigits(text + kFractionAt, digits_, fraction))) {
      return false;
    }
    time = minute_ + (tens * 10 + ones) * kSecond + fraction * scale_;
    return true;
  }

 private:
  static constexpr std::size_t kSecondsAt = 17;
  static constexpr std::size_t kFractionAt = 20;
  static constexpr std::size_t kWords = 5;

  std::size_t size_ = 0;
  std::size_t digits_ = 0;
  std::int64_t scale_ = 0;
  Time minute_ = 0;
  std::array<std::uint64_t, kWords> known_{};
  std::array<std::uint64_t, kWords> mask_{};
};

}  // namespace nostos
