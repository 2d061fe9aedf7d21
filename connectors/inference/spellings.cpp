#include "connectors/inference/spellings.h"

#include <array>

#include "connectors/values/date_format.h"

namespace nostos {
namespace {

constexpr std::array kDates{"yyyy-MM-dd",  "yyyy/MM/dd",   "yyyy.MM.dd",       "yyyy:MM:dd",      "yyyyMMdd",
                            "yyyy-MMM-dd", "yyyy MMM dd",  "dd.MM.yyyy",       "MM.dd.yyyy",      "dd/MM/yyyy",
                            "MM/dd/yyyy",  "dd-MM-yyyy",   "MM-dd-yyyy",       "dd.MM.yy",        "dd/MM/yy",
                            "MM/dd/yy",    "yy/MM/dd",     "dd-MM-yy",         "MM-dd-yy",        "yy-MM-dd",
                            "dd MMM yyyy", "dd. MMM yyyy", "dd-MMM-yyyy",      "dd/MMM/yyyy",     "dd-MMM-yy",
                            "MMM dd yyyy", "MMM dd, yyyy", "EEE, dd MMM yyyy", "EEE MMM dd yyyy", "EEE, MMM dd, yyyy",
                            "EEE MMM dd",  "MMM dd"};
constexpr std::array kClocks{"HH:mm:ss",   "HH:mm:ss[.SSS]", "HH:mm:ss,SSS",       "HH:mm",    "HH:mm[:ss][.SSS]",
                             "hh:mm:ss a", "hh:mm a",        "hh:mm[:ss][.SSS] a", "HH.mm.ss", "HH-mm-ss"};
constexpr std::array kCompactClocks{"HHmmss", "HHmmss[.SSS]", "HHmmssSSS", "HHmm", "HH"};

DateFormat formatOf(const std::string& pattern) { return DateFormat(Literal{.text = Text(pattern, {})}); }

/// The clock's parts take one digit too, which without separators would read too much.
bool hasLengthOf(std::string_view pattern, std::string_view text) {
  return text.find_first_not_of("0123456789") != std::string_view::npos || pattern.size() == text.size();
}

std::vector<std::string> patternsAfter(const std::string& date, std::string_view text) {
  std::vector<std::string> patterns;
  const auto add = [&](const std::string& pattern) {
    if (hasLengthOf(pattern, text) && formatOf(pattern).parse(text)) patterns.push_back(pattern);
  };
  const bool hasYear = date.find('y') != std::string::npos;
  const auto addClocks = [&](const char* separator, const auto& clocks) {
    if (!formatOf(date + separator + "HH").begins(text)) return;
    for (const char* clock : clocks) {
      const std::string pattern = date + separator + clock;
      if (!formatOf(pattern).begins(text)) continue;
      add(pattern);
      add(pattern + (hasYear ? " XXX" : " yyyy"));
      if (!hasYear) add(pattern + " XXX yyyy");
    }
  };
  if (hasYear) add(date);
  for (const char* separator : {" ", "T", ", ", ":", "_", "-", " - ", " @ "}) addClocks(separator, kClocks);
  if (date == "yyyyMMdd") {
    for (const char* separator : {"", "T", "_", "-", " "}) addClocks(separator, kCompactClocks);
  } else if (hasYear) {
    addClocks(" ", std::array{"HHmmss", "HHmm"});
    // A spreadsheet leaves out the time at midnight.
    for (const char* clock : {"[ HH:mm[:ss][.SSS]]", "[ hh:mm[:ss] a]"}) add(date + clock);
  }
  return patterns;
}

}  // namespace

std::vector<Spelling> spellingsOf(std::string_view text) {
  constexpr std::size_t kShortest = 6;
  constexpr std::size_t kLongest = 60;
  if (text.size() < kShortest || text.size() > kLongest || text.find_first_of("0123456789") == std::string_view::npos)
    return {};
  if (parseIsoWallTime(text)) return {{{"", "yyyy-MM-dd[ HH:mm[:ss][.SSS]]"}}};
  static const std::vector<DateFormat> kFormats = [] {
    std::vector<DateFormat> formats;
    formats.reserve(kDates.size());
    for (const char* date : kDates) formats.push_back(formatOf(date));
    return formats;
  }();
  std::vector<Spelling> spellings;
  for (const DateFormat& date : kFormats) {
    if (!date.begins(text)) continue;
    // Without padding, three numbers with points are more often a version.
    if (date.pattern() == "dd.MM.yy" && text.size() < 8) continue;
    if (std::vector<std::string> patterns = patternsAfter(date.pattern(), text); !patterns.empty())
      spellings.push_back({std::move(patterns), date.pattern() == "MM.dd.yyyy"});
  }
  return spellings;
}

}  // namespace nostos
