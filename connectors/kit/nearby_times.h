// A short cut for ISO times. After the general reader has read 2025-03-01T10:15:00.25Z, any time with that date and
// that ending, such as 2025-03-01T10:16:07.125Z, needs only its clock and its fraction read.
#pragma once

#include <string_view>

#include "connectors/kit/fast_fields.h"
#include "nostos/values.h"

namespace nostos {

/// It reads padded bytes, and declines what it is not sure of.
class NearbyTimes {
 public:
  explicit NearbyTimes(const TimeReader& times)
      : isIso_(!times.hasDateFormat()),
        unit_(times.unit()),
        greatestCount_(isIso_ ? kMaxTime / unit_ : -1),
        // A time zone's offset may change at any minute.
        fixedClock_(times.isPlain() ? kColons : kUpToSeconds) {}

  /// `time` is what `text` means.
  void remember(std::string_view text, Time time) {
    leastSize_ = kUnknown;
    if (!isIso_ || text.size() < kMarkAt || text[kClockAt + 2] != ':' || text[kClockAt + 5] != ':') return;
    std::size_t end = kMarkAt;
    if (end < text.size() && isMark(text[end]))
      end = std::min(text.find_first_not_of("0123456789", end + 1), text.size());
    endingSize_ = text.size() - end;
    if (endingSize_ >= 8) return;
    endingMask_ = (std::uint64_t{1} << 8 * endingSize_) - 1;
    ending_ = loadWord<std::uint64_t>(text.data() + end);
    date_ = {loadWord<std::uint64_t>(&text.front()), loadWord<std::uint64_t>(text.data() + kClockAt - 8)};
    clock_ = loadWord<std::uint64_t>(text.data() + kClockAt);
    leastSize_ = kMarkAt + endingSize_;
    midnight_ = 0;
    Time within = 0;
    const bool usable = readClock(clock_) && readIso(text.data(), text.size(), within);
    midnight_ = time - within;
    second_ += midnight_;
    if (!usable || midnight_ % kMinute != 0 || midnight_ < kMinTime || midnight_ >= kMaxTime - kDay)
      leastSize_ = kUnknown;
  }

  /// An ISO time, or a count of the source's unit.
  [[gnu::always_inline]] bool read(const char* text, std::size_t size, Time& time) {
    return readIso(text, size, time) || readCount(text, size, time);
  }

  bool readCount(const char* text, std::size_t size, Time& time) const {
    if (!readDigits(text, size, time) || time > greatestCount_) return false;
    time *= unit_;
    return true;
  }

 private:
  static constexpr std::size_t kClockAt = 11;
  static constexpr std::size_t kMarkAt = 19;
  static constexpr std::size_t kUnknown = ~std::size_t{0};
  /// Bytes of hh:mm:ss.
  static constexpr std::uint64_t kColons = 0x0000ff0000ff0000;
  static constexpr std::uint64_t kUpToSeconds = 0x0000ffffffffffff;

  static bool isMark(char character) { return character == '.' || character == ','; }

  bool readClock(std::uint64_t clock) {
    const std::uint64_t digits = (clock ^ kEightZeros) & ~kColons;
    const std::uint64_t pairs = digits * 10 + (digits >> 8);
    const std::uint64_t hour = pairs & 0xff;
    const std::uint64_t minute = pairs >> 24 & 0xff;
    const std::uint64_t second = pairs >> 48 & 0xff;
    if (((clock ^ clock_) & fixedClock_) != 0 || nonDigits(digits) != 0 || hour > 23 || minute > 59 || second > 59)
      return false;
    clock_ = clock;
    second_ = midnight_ + static_cast<Time>(hour * 3600 + minute * 60 + second) * kSecond;
    return true;
  }

  [[gnu::always_inline]] bool readIso(const char* text, std::size_t size, Time& time) {
    if (size < leastSize_) return false;
    const auto clock = loadWord<std::uint64_t>(text + kClockAt);
    const std::uint64_t differences = (loadWord<std::uint64_t>(text) ^ date_[0]) |
                                      (loadWord<std::uint64_t>(text + kClockAt - 8) ^ date_[1]) |
                                      ((loadWord<std::uint64_t>(text + size - endingSize_) ^ ending_) & endingMask_);
    if (differences != 0 || (clock != clock_ && !readClock(clock))) return false;
    time = second_;
    if (size == leastSize_) return true;
    const std::size_t decimals = size - leastSize_ - 1;
    std::int64_t fraction = 0;
    if (!isMark(text[kMarkAt]) || decimals > 9 || !readDigits(text + kMarkAt + 1, decimals, fraction)) return false;
    time += fraction * kPowersOfTen[9 - decimals];
    return true;
  }

  bool isIso_;
  Duration unit_;
  std::int64_t greatestCount_;
  std::uint64_t fixedClock_;

  /// The size of the known spelling without a fraction.
  std::size_t leastSize_ = kUnknown;
  std::size_t endingSize_ = 0;
  std::uint64_t endingMask_ = 0;
  std::uint64_t ending_ = 0;
  std::array<std::uint64_t, 2> date_{};
  std::uint64_t clock_ = 0;
  /// What `clock_` means.
  Time second_ = 0;
  Time midnight_ = 0;
};

}  // namespace nostos
