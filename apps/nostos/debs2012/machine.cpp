#include "apps/nostos/debs2012/machine.h"

#include <fmt/compile.h>
#include <fmt/format.h>

#include "nostos/text.h"

namespace nostos::debs2012 {
namespace {

enum class WireType : std::uint8_t { Varint = 0, Fixed64 = 1, Fixed32 = 5 };

void appendVarint(std::string& out, std::uint64_t value) {
  for (; value >= 0x80; value >>= 7) out += static_cast<char>(value | 0x80);
  out += static_cast<char>(value);
}

void appendNumberField(std::string& out, std::uint64_t field, WireType type, std::uint64_t value) {
  appendVarint(out, field << 3 | static_cast<std::uint8_t>(type));
  if (type == WireType::Varint) return appendVarint(out, value);
  for (int i = 0; i < (type == WireType::Fixed32 ? 4 : 8); ++i, value >>= 8) out += static_cast<char>(value);
}

/// 2012-02-22T16:00:00Z.
constexpr Time kFirstTime = 1'329'926'400 * kSecond;
constexpr Duration kPeriod = kSecond / kReadingsPerSecond;
/// The challenge's times have seven fraction digits.
constexpr Duration kResolution = 100;

/// A sensor changes at the start of each stroke, and its valves have followed well before the end.
constexpr std::int64_t kStroke = 20 * kReadingsPerSecond;
constexpr std::int64_t kStrokesBetweenServices = 360;
constexpr std::size_t kBm05 = 0;
constexpr std::size_t kBm08 = 3;
constexpr std::size_t kPp04 = 9;

}  // namespace

Machine::Machine(std::uint64_t seed)
    : random_(seed),
      clock_(kFirstTime),
      nextSpike_(someTimeIn(60, 180)),
      nextGap_(someTimeIn(420, 540)),
      nextJumpBack_(someTimeIn(200, 280)) {}

// The standard's distributions differ between libraries, and its engines do not.
std::int64_t Machine::between(std::int64_t least, std::int64_t most) {
  return least + static_cast<std::int64_t>(random_() % static_cast<std::uint64_t>(most - least + 1));
}

std::int64_t Machine::someTimeIn(std::int64_t leastSeconds, std::int64_t mostSeconds) {
  return index_ + between(leastSeconds * kReadingsPerSecond, mostSeconds * kReadingsPerSecond);
}

Reading Machine::next() {
  Reading reading{.time = nextTime(),
                  .index = static_cast<std::uint64_t>(index_),
                  .numbers = {0, 0, 0, 70, 190, 150},
                  .signals = {}};
  setSignals(reading);
  setPower(reading);
  ++index_;
  return reading;
}

Time Machine::nextTime() {
  constexpr std::int64_t kReadingsJumpedBack = 5;
  // Recording stops only while the valves are at rest. Every twelfth gap outlasts query 1's window.
  if (index_ >= nextGap_ && index_ % kStroke == kStroke - 1) {
    clock_ += ++gaps_ % 12 == 0 ? between(25, 200) * kHour : between(30, 120) * kSecond;
    nextGap_ = someTimeIn(1800, 3600);
  }
  clock_ += kPeriod;
  const Time time = clock_ + between(0, 400) * kResolution;
  if (index_ < nextJumpBack_) return time;
  if (index_ == nextJumpBack_ + kReadingsJumpedBack - 1) nextJumpBack_ = someTimeIn(900, 1800);
  return time - kMinute;
}

void Machine::setSignals(Reading& reading) const {
  const std::int64_t stroke = index_ / kStroke;
  const std::int64_t wear = stroke % kStrokesBetweenServices;
  const auto follower = [&](std::int64_t delay) {
    return stroke > 0 && (stroke % 2 == 1) == (index_ % kStroke >= delay);
  };
  const std::array<std::int64_t, 3> delays{300 + wear / 3, 700 + wear / 2, 500};
  for (std::size_t i = 0; i < delays.size(); ++i) {
    reading.signals[kBm05 + i] = follower(0);
    reading.signals[kBm08 + i] = follower(delays[i]);
    reading.signals[kPp04 + i] = follower(i == 0 ? 0 : delays[i - 1]);
  }
}

void Machine::setPower(Reading& reading) {
  constexpr std::array<std::int64_t, 3> kUsual{13'000, 14'400, 8'100};
  constexpr std::int64_t kReadingsInSpike = 20;
  for (std::size_t phase = 0; phase < kUsual.size(); ++phase) {
    const bool spikes = index_ >= nextSpike_ && static_cast<std::size_t>(spikes_) % kUsual.size() == phase;
    reading.numbers[phase] = static_cast<std::uint32_t>(kUsual[phase] * (spikes ? 160 : 100) / 100 + between(-60, 60));
  }
  if (index_ < nextSpike_ + kReadingsInSpike - 1) return;
  ++spikes_;
  nextSpike_ = someTimeIn(900, 2700);
}

void Reading::appendText(std::string& out) const {
  out += isoTimeText(time - time % kSecond);
  out.back() = '.';
  std::array<char, 160> text;
  char* end = fmt::format_to(text.data(), FMT_COMPILE("{:07}+00:00\t{}"), time % kSecond / kResolution, index);
  for (const std::uint32_t number : numbers) end = fmt::format_to(end, FMT_COMPILE("\t{:04}"), number);
  out.append(text.data(), end);
  for (const bool signal : signals) (out += '\t') += signal ? '1' : '0';
  out += "\r\n";
}

void Reading::appendProtobuf(std::string& out) const {
  constexpr std::uint32_t kLastFixedField = 8;
  thread_local std::string message;
  message.clear();
  std::uint32_t field = 0;
  appendNumberField(message, ++field, WireType::Fixed64, time);
  appendNumberField(message, ++field, WireType::Fixed64, index);
  for (const std::uint32_t number : numbers) {
    ++field;
    appendNumberField(message, field, field <= kLastFixedField ? WireType::Fixed32 : WireType::Varint, number);
  }
  for (const bool signal : signals) appendNumberField(message, ++field, WireType::Varint, signal ? 1 : 0);
  appendVarint(out, message.size());
  out += message;
}

}  // namespace nostos::debs2012
