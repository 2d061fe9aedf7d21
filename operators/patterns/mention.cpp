#include "operators/patterns/mention.h"

#include <absl/strings/numbers.h>
#include <fmt/format.h>

#include "nostos/text.h"

namespace nostos {
namespace {

/// Reading an element walks back that far.
constexpr std::size_t kFurthestBack = 1000;

/// The k of `base-k`, or 0 for `base` itself.
std::optional<std::size_t> distanceBelow(const std::string& subscript, const std::string& base) {
  if (subscript == base) return 0;
  std::size_t distance = 0;
  const bool fits = subscript.starts_with(base + "-") && absl::SimpleAtoi(subscript.substr(base.size() + 1), &distance);
  return fits ? std::optional(distance) : std::nullopt;
}

void readSubscript(const std::string& subscript, const std::string& variable, Mention& mention) {
  if (subscript.empty() || subscript == "..i-1" || subscript == "1..i-1") {
    mention.kind = subscript.empty() ? Mention::Kind::All : Mention::Kind::SoFar;
    return;
  }
  if (absl::SimpleAtoi(subscript, &mention.k) && mention.k > 0) {
    mention.kind = mention.k == 1 ? Mention::Kind::First : Mention::Kind::Nth;
    return;
  }
  const std::optional<std::size_t> belowCurrent = distanceBelow(subscript, "i");
  const std::optional<std::size_t> distance =
      belowCurrent ? belowCurrent : distanceBelow(subscript, lowerCase(variable) + ".len");
  if (!distance || *distance > kFurthestBack) {
    throw PlanError(mention.place, fmt::format("expected {0}[1], {0}[i], {0}[i-1], {0}[{0}.LEN], {0}[..i-1] or {0}[], "
                                               "reaching back at most {1} elements",
                                               variable, kFurthestBack));
  }
  mention.k = *distance;
  mention.kind = !belowCurrent    ? Mention::Kind::FromLast
                 : mention.k == 0 ? Mention::Kind::Current
                                  : Mention::Kind::Earlier;
}

bool isRange(const Mention& mention) {
  return mention.kind == Mention::Kind::All || mention.kind == Mention::Kind::SoFar;
}

Mention readName(const Syntax& syntax, const PatternSyntax& pattern) {
  const std::string& name = syntax.name;
  std::size_t end = name.find_first_of(".[");
  if (end == std::string::npos) {
    throw PlanError(syntax.place, fmt::format("a pattern names a column with its step's variable, as in {}.{}",
                                              pattern.steps[0].variable.text, name));
  }
  const std::string variable = name.substr(0, end);
  Mention mention{.step = pattern.stepCalled(variable, syntax.place), .place = syntax.place};
  const bool hasSubscript = name[end] == '[';
  if (hasSubscript) {
    const std::size_t begin = end + 1;
    end = std::min(name.find(']', begin), name.size() - 1) + 1;
    readSubscript(lowerCase(name.substr(begin, end - 1 - begin)), variable, mention);
  }
  mention.column = name.substr(std::min(end + 1, name.size()));
  if (hasSubscript != pattern.steps[mention.step].repeats) {
    throw PlanError(syntax.place, hasSubscript
                                      ? fmt::format("'{0}' is one event; write {0}.{1}", variable, mention.column)
                                      : fmt::format("'{0}' repeats; write {0}[1].{1}, {0}[i].{1} or {0}[{0}.LEN].{1}",
                                                    variable, mention.column));
  }
  return mention;
}

std::optional<Mention> lengthIn(const Syntax& syntax, const PatternSyntax& pattern) {
  for (std::size_t step = 0; step < pattern.steps.size(); ++step) {
    if (pattern.steps[step].repeats && sameName(syntax.name, pattern.steps[step].variable.text + ".LEN")) {
      return Mention{.kind = Mention::Kind::All, .step = step, .place = syntax.place};
    }
  }
  return std::nullopt;
}

std::optional<Mention> aggregateIn(const Syntax& call, const PatternSyntax& pattern) {
  if (call.arguments.size() != 1 || call.arguments[0].kind != Syntax::Kind::Name) return std::nullopt;
  if (lengthIn(call.arguments[0], pattern)) return std::nullopt;
  Mention mention = readName(call.arguments[0], pattern);
  if (!isRange(mention)) return std::nullopt;
  const Literal name{.place = call.place, .text = Text(call.name, call.place)};
  mention.aggregate = static_cast<Tally::Kind>(name.asChoice({"count", "sum", "avg", "min", "max"}));
  if (mention.column.empty() && mention.aggregate != Tally::Kind::Count) name.fail(call.name + " needs a column");
  return mention;
}

void collectMentions(const Syntax& syntax, const PatternSyntax& pattern, std::vector<Mention>& mentions) {
  if (std::optional<Mention> mention = mentionIn(syntax, pattern)) return mentions.push_back(std::move(*mention));
  for (const Syntax& argument : syntax.arguments) collectMentions(argument, pattern, mentions);
}

}  // namespace

std::optional<Mention> mentionIn(const Syntax& syntax, const PatternSyntax& pattern) {
  if (syntax.kind == Syntax::Kind::Function) return aggregateIn(syntax, pattern);
  if (syntax.kind != Syntax::Kind::Name) return std::nullopt;
  if (std::optional<Mention> length = lengthIn(syntax, pattern)) return length;
  Mention mention = readName(syntax, pattern);
  if (isRange(mention)) {
    throw PlanError(syntax.place, fmt::format("{} is many values; put it in count, sum, avg, min or max", syntax.name));
  }
  if (mention.column.empty()) throw PlanError(syntax.place, fmt::format("expected a column after {}", syntax.name));
  return mention;
}

std::vector<Mention> allMentionsIn(const Syntax& syntax, const PatternSyntax& pattern) {
  std::vector<Mention> mentions;
  collectMentions(syntax, pattern, mentions);
  return mentions;
}

}  // namespace nostos
