// Functions of times under the names, and with the meanings, that DuckDB and Flink give them.
#include <absl/strings/ascii.h>
#include <absl/strings/str_replace.h>
#include <absl/time/time.h>
#include <fmt/format.h>

#include <algorithm>
#include <cmath>

#include "nostos/text.h"
#include "operators/expressions/units.h"
#include "operators/text/time_text.h"

namespace nostos {
namespace {

absl::CivilSecond civilTimeOf(Time time) { return absl::CivilSecond(1970, 1, 1, 0, 0, 0) + floorDivide(time, kSecond); }

std::optional<Timestamp> timestampAt(std::int64_t seconds, std::int64_t nanoseconds) {
  const std::optional<Time> time = instantOf(seconds, nanoseconds);
  return time ? std::optional(Timestamp{*time}) : std::nullopt;
}

/// A day past the new month's last becomes that.
std::optional<Timestamp> monthsLater(Timestamp time, std::int64_t months) {
  constexpr std::int64_t kMostMonths = 10'000;
  const absl::CivilSecond from = civilTimeOf(time.nanoseconds);
  const absl::CivilMonth month = absl::CivilMonth(from) + std::clamp(months, -kMostMonths, kMostMonths);
  const absl::CivilDay day = std::min(absl::CivilDay(month) + (from.day() - 1), absl::CivilDay(month + 1) - 1);
  const std::int64_t seconds = floorDivide(time.nanoseconds, kSecond);
  return timestampAt(seconds + (day - absl::CivilDay(from)) * (kDay / kSecond), time.nanoseconds - seconds * kSecond);
}

/// Of a time since 1970, or of a duration.
ExpressionPtr bindEpoch(const FunctionCall& call, Duration wanted) {
  call.expectArguments(1, 1);
  const bool isLength = isDuration(*call.arguments[0]);
  const Duration unit = isLength ? call.arguments[0]->unit : 1;
  if (!isLength && isNumeric(call.type(0))) {
    if (wanted != kMillisecond) call.fail(0, fmt::format("{} needs a time, or a difference of two", call.shown()));
    return call.result(kernelFor([](std::int64_t count) {
      return timestampAt(floorDivide(count, 1000), (count % 1000 + 1000) % 1000 * kMillisecond);
    }));
  }
  const ExpressionPtr operand = isLength ? call.arguments[0] : call.argument(0, Type::Timestamp);
  const double scale = static_cast<double>(unit) / static_cast<double>(wanted);
  const TypedKernel kernel = operand->type == Type::Double ? kernelFor([scale](double count) { return count * scale; })
                             : wanted == kSecond
                                 ? kernelFor([unit](std::int64_t count) {
                                     return static_cast<double>(static_cast<long double>(count) * unit / kSecond);
                                   })
                                 : kernelFor([unit, wanted](std::int64_t count) {
                                     return static_cast<std::int64_t>(__int128_t{count} * unit / wanted);
                                   });
  return call.result({.run = kernel.run, .unit = unit}, kernel.result, {operand});
}

/// With `countsEdges`, how many starts of that part lie between the two times, and otherwise how many whole ones.
ExpressionPtr bindDifference(const FunctionCall& call, bool countsEdges) {
  call.expectArguments(3, 3);
  Literal word = constantArgument(call, 0);
  if (word.asString().ends_with('s')) word.text = word.text.slice(0, word.asString().size() - 1);
  const std::size_t part = word.asChoice(
      {"year", "quarter", "month", "week", "day", "hour", "minute", "second", "millisecond", "microsecond"});
  constexpr std::array<std::int64_t, 10> kLengths{12,    3,       1,       7 * kDay,     kDay,
                                                  kHour, kMinute, kSecond, kMillisecond, kMicrosecond};
  return call.result(kernelFor([part, countsEdges, length = kLengths[part]](std::string_view /*part*/, Timestamp from,
                                                                            Timestamp to) -> std::int64_t {
    if (part < 3) {
      const auto monthOf = [](Timestamp time) {
        return absl::CivilMonth(civilTimeOf(time.nanoseconds)) - absl::CivilMonth(1970, 1);
      };
      if (countsEdges) return floorDivide(monthOf(to), length) - floorDivide(monthOf(from), length);
      const auto [early, late] = std::minmax(from, to);
      const std::int64_t months = monthOf(late) - monthOf(early);
      return (months - (monthsLater(early, months) > late ? 1 : 0)) / length * (from < to ? 1 : -1);
    }
    if (!countsEdges) return static_cast<std::int64_t>((__int128_t{to.nanoseconds} - from.nanoseconds) / length);
    const Duration edge = std::min(length, kDay);
    return (floorDivide(to.nanoseconds, edge) - floorDivide(from.nanoseconds, edge)) / (length / edge);
  }));
}

std::string checkedFormat(const FunctionCall& call, std::size_t index, std::string format) {
  constexpr std::size_t kLongestFormat = 400;
  if (format.size() > kLongestFormat) call.fail(index, "this format is too long");
  return format;
}

/// DuckDB's letters in the library's spelling.
std::string libraryFormat(const FunctionCall& call, std::size_t index, bool forWriting) {
  std::string format =
      absl::StrReplaceAll(constantArgument(call, index).asString(), {{"%%", "%%"},
                                                                     {"%f", "%E6f"},
                                                                     {"%g", "%E3f"},
                                                                     {"%n", "%E9f"},
                                                                     {"%c", "%Y-%m-%d %H:%M:%S"},
                                                                     {"%x", "%Y-%m-%d"},
                                                                     {"%X", "%H:%M:%S"},
                                                                     {"%Z", ""},
                                                                     {"%z", forWriting ? "+00" : "%Ez"}});
  if (!forWriting) absl::StrReplaceAll({{"%%", "%%"}, {"%-", "%"}}, &format);
  return checkedFormat(call, index, std::move(format));
}

std::string formatOfLetters(char letter, std::size_t count, const Literal& pattern) {
  switch (letter) {
    case 'y':
    case 'u': return count == 2 ? "%y" : "%E4Y";
    case 'M': return count > 3 ? "%B" : count == 3 ? "%b" : "%m";
    case 'd': return "%d";
    case 'E': return count > 3 ? "%A" : "%a";
    case 'H': return "%H";
    case 'h': return "%I";
    case 'a': return "%p";
    case 'm': return "%M";
    case 's': return "%S";
    case 'S': return fmt::format("%E{}f", std::min<std::size_t>(count, 9));
    case 'X':
    case 'x':
    case 'Z': return "%Ez";
    case 'T': return "T";
    default:
      pattern.fail(
          fmt::format("a pattern has no letter '{}'; use yyyy, MM, dd, HH, mm, ss, SSS, hh with a, EEE and XXX, and "
                      "quote other text",
                      letter));
  }
}

/// A Java pattern in the library's spelling. One that has a `%` stays as it is.
std::string formatOfPattern(const Literal& pattern) {
  const std::string& text = pattern.asString();
  if (text.find('%') != std::string::npos) return text;
  std::string format;
  bool quoted = false;
  for (std::size_t at = 0; at < text.size(); ++at) {
    if (text[at] == '\'' && text[at + 1] == '\'') {
      format += text[at++];
    } else if (text[at] == '\'') {
      quoted = !quoted;
    } else if (quoted || !absl::ascii_isalpha(text[at])) {
      format += text[at];
    } else {
      const std::size_t count = std::min(text.find_first_not_of(text[at], at), text.size()) - at;
      format += formatOfLetters(text[at], count, pattern);
      at += count - 1;
    }
  }
  return format;
}

ExpressionPtr bindWriting(const FunctionCall& call, std::size_t timeIndex, const std::string& format) {
  const TypedKernel kernel = kernelFor(
      [format](Time time) { return absl::FormatTime(format, absl::FromUnixNanos(time), absl::UTCTimeZone()); });
  return call.result({.run = kernel.run}, Type::String,
                     {call.argument(timeIndex, Type::Timestamp), call.arguments[1 - timeIndex]});
}

ExpressionPtr bindReading(const FunctionCall& call) {
  call.expectArguments(2, 2);
  return call.result(kernelFor([format = libraryFormat(call, 1, false)](
                                   std::string_view text, std::string_view /*format*/) -> std::optional<Timestamp> {
    absl::Time time;
    if (!absl::ParseTime(format, {text.data(), text.size()}, &time, nullptr)) return std::nullopt;
    const Time nanoseconds = absl::ToUnixNanos(time);
    return isInstant(nanoseconds) ? std::optional(Timestamp{nanoseconds}) : std::nullopt;
  }));
}

}  // namespace

void addSqlTimeFunctions(Catalogue& catalogue) {
  const auto epochIn = [](Duration unit) { return [unit](const FunctionCall& call) { return bindEpoch(call, unit); }; };
  addFunction(catalogue, "epoch(time)", "The seconds since 1970, or those of a difference of times, as a Double.",
              epochIn(kSecond));
  addFunction(catalogue, "epoch_ms(time)", "The same in whole milliseconds. From a plain number it makes a time.",
              epochIn(kMillisecond));
  addFunction(catalogue, "epoch_us(time)", "The same in whole microseconds.", epochIn(kMicrosecond));
  addFunction(catalogue, "epoch_ns(time)", "The same in nanoseconds.", epochIn(kNanosecond));
  addFunction(catalogue, "to_timestamp(seconds)", "The time that many seconds after 1970, to the microsecond.",
              {kernelFor([](double seconds) -> std::optional<Timestamp> {
                if (!(std::abs(seconds) < secondsOf(kMaxTime))) return std::nullopt;
                return Timestamp{std::llround(seconds * 1e6) * kMicrosecond};
              })});
  addFunction(catalogue, "addMonths(time, months)",
              "The time that many months later in UTC, at most on the month's last day.", {kernelFor(monthsLater)});
  addFunction(
      catalogue, "date_diff(part, from, to)",
      "How often a 'year', 'quarter', 'month', 'day', 'hour', 'minute', 'second', 'millisecond' or 'microsecond' "
      "begins between two times in UTC. A 'week' is seven days.",
      [](const FunctionCall& call) { return bindDifference(call, true); });
  addFunction(catalogue, "date_sub(part, from, to)", "How many whole ones of that part lie between them.",
              [](const FunctionCall& call) { return bindDifference(call, false); });
  addFunction(catalogue, "strftime(time, format)",
              "The time in UTC as text. %g, %f and %n are 3, 6 and 9 fraction digits.", [](const FunctionCall& call) {
                call.expectArguments(2, 2);
                const std::size_t time = call.type(1) == Type::Timestamp ? 1 : 0;
                return bindWriting(call, time, libraryFormat(call, 1 - time, true));
              });
  addFunction(catalogue, "strptime(text, format)", "The time that the text spells in such a format.", bindReading);
  addFunction(catalogue, "date_format(time, pattern)",
              "The time in UTC as text, in a pattern such as 'yyyy-MM-dd HH:mm'.", [](const FunctionCall& call) {
                call.expectArguments(2, 2);
                return bindWriting(call, 0, checkedFormat(call, 1, formatOfPattern(constantArgument(call, 1))));
              });
}

}  // namespace nostos
