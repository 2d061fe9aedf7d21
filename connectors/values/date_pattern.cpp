// The two notations of a date's pattern, as one list of steps.
#include <absl/strings/ascii.h>
#include <fmt/format.h>

#include <algorithm>

#include "connectors/values/date_format.h"

namespace nostos {
namespace {

class PatternReader {
 public:
  using Part = DateFormat::Part;

  explicit PatternReader(const Literal& pattern) : pattern_(pattern) {}

  std::vector<DateFormat::Step> run() {
    const std::string& text = pattern_.asString();
    if (text.find('%') != std::string::npos) {
      readConversions(text);
    } else {
      readLetters(text);
    }
    for (const std::size_t unclosed : open_) steps_[unclosed].part = Part::Character;
    return std::move(steps_);
  }

 private:
  void add(Part part) { steps_.push_back({part}); }

  void addCharacter(char character, bool quoted = false) {
    constexpr std::size_t kDeepest = 8;
    Part part = absl::ascii_isspace(character) ? Part::Spaces : Part::Character;
    if (character == '[' && !quoted && open_.size() < kDeepest) {
      part = Part::Open;
      open_.push_back(steps_.size());
    } else if (character == ']' && !quoted && !open_.empty()) {
      part = Part::Close;
      steps_[open_.back()].close = steps_.size();
      open_.pop_back();
    }
    steps_.push_back({part, character});
  }

  void addLetter(char letter, std::size_t count) {
    switch (letter) {
      case 'y':
      case 'u': return add(count == 2 ? Part::ShortYear : Part::Year);
      case 'M': return add(count > 2 ? Part::MonthName : Part::Month);
      case 'd': return add(Part::Day);
      case 'E': return add(Part::Weekday);
      case 'H': return add(Part::Hour);
      case 'h': return add(Part::Hour12);
      case 'a': return add(Part::AmPm);
      case 'm': return add(Part::Minute);
      case 's': return add(Part::Second);
      case 'S': return add(Part::Fraction);
      case 'X':
      case 'x':
      case 'Z': return add(Part::Offset);
      case 'T': return addCharacter('T');
      default:
        pattern_.fail(
            fmt::format("dateFormat has no letter '{}'; use yyyy, MM, dd, HH, mm, ss, SSS, hh with a, EEE "
                        "and XXX, and quote other text",
                        letter));
    }
  }

  void readLetters(const std::string& text) {
    bool quoted = false;
    for (std::size_t at = 0; at < text.size(); ++at) {
      if (text[at] == '\'' && text[at + 1] == '\'') {
        addCharacter(text[at++]);
      } else if (text[at] == '\'') {
        quoted = !quoted;
      } else if (quoted || !absl::ascii_isalpha(text[at])) {
        addCharacter(text[at], quoted);
      } else {
        const std::size_t count = std::min(text.find_first_not_of(text[at], at), text.size()) - at;
        addLetter(text[at], count);
        at += count - 1;
      }
    }
  }

  /// `modifier` is what stood between the percent sign and the letter.
  void addConversion(char letter, std::string_view modifier) {
    switch (letter) {
      case 'Y': return add(Part::Year);
      case 'y': return add(Part::ShortYear);
      case 'm': return add(Part::Month);
      case 'b':
      case 'B':
      case 'h': return add(Part::MonthName);
      case 'd':
      case 'e': return readDay();
      case 'j': return add(Part::DayOfYear);
      case 'a':
      case 'A': return add(Part::Weekday);
      case 'u':
      case 'w':
      case 'U':
      case 'W':
      case 'V': return add(Part::Ignored);
      case 'H': return add(Part::Hour);
      case 'I': return add(Part::Hour12);
      case 'k': return readConversions(" %H");
      case 'l': return readConversions(" %I");
      case 'p': return add(Part::AmPm);
      case 'M': return add(Part::Minute);
      case 'S': return modifier.size() > 1 ? readConversions("%S[.%f]") : add(Part::Second);
      case 'f':
      case 'N': return add(Part::Fraction);
      case 'z': return add(Part::Offset);
      case 's': return add(Part::EpochSeconds);
      case 'F': return readConversions("%Y-%m-%d");
      case 'D':
      case 'x': return readConversions("%m/%d/%y");
      case 'T': return readConversions(modifier == "E" ? "T" : "%H:%M:%S");
      case 'X': return readConversions("%T");
      case 'R': return readConversions("%H:%M");
      case 'r': return readConversions("%I:%M:%S %p");
      case 'c': return readConversions("%a %b %e %T %Y");
      case 'n':
      case 't': return add(Part::Spaces);
      case '%': return addCharacter('%');
      case 'Z': pattern_.fail("a zone's abbreviation is ambiguous; use %z, or set timezone");
      default: pattern_.fail(fmt::format("dateFormat has no %{}; use %Y, %m, %b, %d, %H, %M, %S, %f and %z", letter));
    }
  }

  /// A day may be padded with a space.
  void readDay() {
    add(Part::Spaces);
    add(Part::Day);
  }

  void readConversions(std::string_view text) {
    for (std::size_t at = 0; at < text.size(); ++at) {
      if (text[at] != '%') {
        addCharacter(text[at]);
        continue;
      }
      const std::size_t letter = text.find_first_not_of("EO*:-0123456789", at + 1);
      if (letter == std::string_view::npos) pattern_.fail("dateFormat ends within a conversion");
      addConversion(text[letter], text.substr(at + 1, letter - at - 1));
      at = letter;
    }
  }

  const Literal& pattern_;
  std::vector<DateFormat::Step> steps_;
  std::vector<std::size_t> open_;
};

}  // namespace

std::vector<DateFormat::Step> stepsOfPattern(const Literal& pattern) { return PatternReader(pattern).run(); }

}  // namespace nostos
