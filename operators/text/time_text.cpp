#include "operators/text/time_text.h"

#include <chrono>

namespace nostos {
namespace {

constexpr std::int64_t kSecondsPerDay = kDay / kSecond;

class Cursor {
 public:
  explicit Cursor(std::string_view text) : rest_(text) {}

  bool atEnd() const { return rest_.empty(); }
  bool atDigit() const { return !atEnd() && rest_[0] >= '0' && rest_[0] <= '9'; }
  bool take(std::string_view word) {
    if (!rest_.starts_with(word)) return false;
    rest_.remove_prefix(word.size());
    return true;
  }
  /// Reads up to `most` digits and returns how many there were.
  int digits(int most, int& value) {
    int count = 0;
    for (value = 0; count < most && atDigit(); ++count, rest_.remove_prefix(1)) value = value * 10 + (rest_[0] - '0');
    return count;
  }
  bool exactly(int count, int& value) { return digits(count, value) == count; }

 private:
  std::string_view rest_;
};

bool readDate(Cursor& in, WallTime& time) {
  int year = 0;
  int month = 0;
  int day = 0;
  if (!in.exactly(4, year) || !in.take("-") || !in.exactly(2, month) || !in.take("-") || !in.exactly(2, day)) {
    return false;
  }
  const auto date = std::chrono::year(year) / month / day;
  time.seconds = std::chrono::sys_days(date).time_since_epoch().count() * kSecondsPerDay;
  return date.ok();
}

bool readClock(Cursor& in, WallTime& time) {
  int hour = 0;
  int minute = 0;
  int second = 0;
  if (in.digits(2, hour) == 0 || !in.take(":") || !in.exactly(2, minute)) return false;
  if (in.take(":")) {
    if (!in.exactly(2, second)) return false;
    if (in.take(".") || in.take(",")) {
      int fraction = 0;
      int count = in.digits(9, fraction);
      if (count == 0) return false;
      for (time.nanoseconds = fraction; count < 9; ++count) time.nanoseconds *= 10;
      while (in.digits(9, fraction) > 0) {
      }
    }
  }
  time.seconds += hour * 3600 + minute * 60 + second;
  const bool endOfDay = hour == 24 && minute == 0 && second == 0 && time.nanoseconds == 0;
  const bool leapSecond = minute == 59 && second == 60;
  return endOfDay || (hour < 24 && minute < 60 && (second < 60 || leapSecond));
}

bool readOffset(Cursor& in, WallTime& time) {
  in.take(" ");
  if (in.take("Z") || in.take("z") || in.take("UTC")) {
    time.offset = 0;
    return true;
  }
  const bool west = in.take("-");
  int hours = 0;
  int minutes = 0;
  if ((!west && !in.take("+")) || !in.exactly(2, hours)) return false;
  if ((in.take(":") || in.atDigit()) && !in.exactly(2, minutes)) return false;
  time.offset = (west ? -60 : 60) * (hours * 60 + minutes);
  return hours < 24 && minutes < 60;
}

template <std::size_t kCount>
void writeDigits(char* to, std::uint32_t value) {
#pragma GCC unroll 9
  for (std::size_t i = 1; i <= kCount; ++i, value /= 10) to[kCount - i] = static_cast<char>('0' + value % 10);
}

}  // namespace

std::optional<WallTime> parseIsoWallTime(std::string_view text) {
  Cursor in(text);
  WallTime time;
  if (!readDate(in, time)) return std::nullopt;
  if (in.atEnd()) return time;
  if (!(in.take("T") || in.take(" ") || in.take("t")) || !readClock(in, time)) return std::nullopt;
  if (!in.atEnd() && !(readOffset(in, time) && in.atEnd())) return std::nullopt;
  return time;
}

std::optional<Time> instantOf(std::int64_t seconds, std::int64_t nanoseconds) {
  if (seconds < kMinTime / kSecond || seconds > kMaxTime / kSecond) return std::nullopt;
  const Time time = seconds * kSecond + nanoseconds;
  return isInstant(time) ? std::optional(time) : std::nullopt;
}

std::optional<Time> parseIsoTime(std::string_view text) {
  const std::optional<WallTime> time = parseIsoWallTime(text);
  return time ? instantOf(time->seconds - time->offset.value_or(0), time->nanoseconds) : std::nullopt;
}

void appendIsoTime(std::string& out, Time time) {
  const std::int64_t seconds = floorDivide(time, kSecond);
  const std::int64_t fraction = (time % kSecond + kSecond) % kSecond;
  const std::int64_t days = floorDivide(seconds, kSecondsPerDay);
  const std::int64_t clock = seconds - days * kSecondsPerDay;
  const std::chrono::year_month_day date{std::chrono::sys_days(std::chrono::days(days))};
  char text[] = "yyyy-mm-ddThh:mm:ss.nnnnnnnnn";
  writeDigits<4>(text, static_cast<int>(date.year()));
  writeDigits<2>(text + 5, static_cast<unsigned>(date.month()));
  writeDigits<2>(text + 8, static_cast<unsigned>(date.day()));
  writeDigits<2>(text + 11, clock / 3600);
  writeDigits<2>(text + 14, clock / 60 % 60);
  writeDigits<2>(text + 17, clock % 60);
  writeDigits<9>(text + 20, fraction);
  out.append(text, fraction % kMicrosecond != 0   ? 29
                   : fraction % kMillisecond != 0 ? 26
                   : fraction != 0                ? 23
                                                  : 19) += 'Z';
}

std::string isoTimeText(Time time) {
  std::string text;
  appendIsoTime(text, time);
  return text;
}

}  // namespace nostos
