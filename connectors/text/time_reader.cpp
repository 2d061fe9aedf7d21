#include "connectors/text/time_reader.h"

#include <fmt/format.h>

#include <algorithm>
#include <array>
#include <charconv>

#include "connectors/options.h"
#include "connectors/sources/source_description.h"
#include "connectors/text/number_text.h"
#include "operators/catalogue/durations.h"
#include "operators/text/time_zone.h"

namespace nostos {
namespace {

constexpr const char* kInRange = "a time in the years 1684 to 2255";

std::nullopt_t outOfRange(Duration unit, Mismatch& mismatch) {
  mismatch = {kInRange, fmt::format("numbers count in units of {}, so set baseTimeUnit", durationText(unit))};
  return std::nullopt;
}

}  // namespace

TimeReader::TimeReader(Options& options) : unit_(baseTimeUnit(options)) {
  if (const Literal* pattern = options.find("dateFormat")) format_.emplace(*pattern);
  if (const Literal* name = options.find("timezone")) {
    zone_ = zoneNamed(*name);
    repeated_ = static_cast<Repeated>(options.choice("repeatedTime", {"fail", "earlier", "later", "inOrder"}));
  }
}

std::optional<Time> TimeReader::fromCount(std::int64_t count, Mismatch& mismatch) const {
  Time time = 0;
  if (__builtin_mul_overflow(count, unit_, &time) || !isInstant(time)) return outOfRange(unit_, mismatch);
  return time;
}

std::optional<Time> TimeReader::fromReal(double count, Mismatch& mismatch) const {
  // The shortest digits are what the sender meant: 0.1 seconds and not 0.09999999999.
  std::array<char, 400> digits;
  const char* end = std::to_chars(digits.begin(), digits.end(), count, std::chars_format::fixed).ptr;
  const std::optional<DecimalText> number = splitDecimal({digits.cbegin(), end});
  const std::optional<Time> time = number ? number->times(unit_) : std::nullopt;
  return time && isInstant(*time) ? time : outOfRange(unit_, mismatch);
}

std::optional<Time> TimeReader::fromText(std::string_view text, Mismatch& mismatch) const {
  if (format_) {
    if (const std::optional<WallTime> wall = format_->parse(text)) return fromWallTime(*wall, mismatch);
    mismatch = {fmt::format("a time in the dateFormat '{}'", format_->pattern())};
    return std::nullopt;
  }
  if (const std::optional<DecimalText> number = splitDecimal(text)) {
    if (unit_ == kMillisecond && number->whole.size() == 5 && number->fraction.size() > 6) {
      mismatch = {"milliseconds in whole nanoseconds",
                  "if these are a spreadsheet's days, save them as dates; otherwise set baseTimeUnit"};
      return std::nullopt;
    }
    const std::optional<Time> time = number->times(unit_);
    return time && isInstant(*time) ? time : outOfRange(unit_, mismatch);
  }
  if (const std::optional<WallTime> wall = parseIsoWallTime(text)) return fromWallTime(*wall, mismatch);
  mismatch = {"a number or an ISO 8601 time", "set dateFormat for another spelling, such as 'dd/MM/yyyy HH:mm:ss'"};
  return std::nullopt;
}

std::optional<Time> TimeReader::fromWallTime(const WallTime& wall, Mismatch& mismatch) const {
  std::int64_t seconds = wall.seconds - wall.offset.value_or(0);
  if (zone_ && !wall.offset) {
    const absl::TimeZone::TimeInfo local = zone_->At(absl::CivilSecond(1970) + wall.seconds);
    if (local.kind == absl::TimeZone::TimeInfo::SKIPPED) {
      mismatch = {fmt::format("a time that exists in {}", zone_->name()), "the clocks skipped it, so check timezone"};
      return std::nullopt;
    }
    if (local.kind == absl::TimeZone::TimeInfo::REPEATED && repeated_ == Repeated::Fail) {
      mismatch = {fmt::format("a time that occurs once in the timezone {}", zone_->name()),
                  "the clocks went back, so set repeatedTime to 'inOrder', 'earlier' or 'later'"};
      return std::nullopt;
    }
    seconds = absl::ToUnixSeconds(repeated_ == Repeated::Later ? local.post : local.pre);
  }
  const std::optional<Time> time = instantOf(seconds, wall.nanoseconds);
  if (!time) mismatch = {kInRange, "check dateFormat and baseTimeUnit"};
  return time;
}

void TimeReader::resolveRepeatedHour(Column& starts, Time latest, Duration tolerance) const {
  if (repeated_ != Repeated::InOrder) return;
  for (Time& start : starts.words) {
    if (start < shifted(latest, -tolerance)) {
      const absl::Time whole = absl::FromUnixSeconds(floorDivide(start, kSecond));
      const absl::TimeZone::TimeInfo local = zone_->At(zone_->At(whole).cs);
      start += absl::ToInt64Nanoseconds(local.post - whole);
    }
    latest = std::max(latest, start);
  }
}

}  // namespace nostos
