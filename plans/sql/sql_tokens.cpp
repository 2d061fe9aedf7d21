#include "plans/sql/sql_tokens.h"

#include <fmt/format.h>

#include <algorithm>
#include <array>

#include "nostos/text.h"
#include "operators/catalogue/durations.h"
#include "operators/catalogue/edit_distance.h"
#include "operators/windows/window_length.h"

namespace nostos::sql {
namespace {

constexpr std::size_t kLongestName = 1000;

/// These name nothing unless they are quoted.
constexpr std::array<std::string_view, 19> kReserved{
    "SELECT", "FROM", "WHERE", "GROUP", "HAVING", "UNION", "INTERSECT", "EXCEPT", "JOIN",    "ON",
    "AS",     "AND",  "OR",    "NOT",   "CASE",   "WHEN",  "THEN",      "ELSE",   "DISTINCT"};
/// These may name a column, but an alias only after AS.
constexpr std::array<std::string_view, 18> kContinuations{
    "INNER", "LEFT",  "RIGHT",  "FULL",  "ASOF",   "CROSS",   "USING",           "WITH", "CREATE", "END",
    "ORDER", "LIMIT", "OFFSET", "FETCH", "WINDOW", "QUALIFY", "MATCH_RECOGNIZE", "EMIT"};

struct Refusal {
  std::string_view keyword;
  std::string_view what;
  std::string_view advice;
};

constexpr std::array<Refusal, 8> kRefusals{{
    {"OUTER", "OUTER JOIN without a side", "write LEFT, RIGHT or FULL before it"},
    {"NATURAL", "NATURAL JOIN", "name the columns with USING (a, b)"},
    {"TABLESAMPLE", "TABLESAMPLE", "PQL's SAMPLE keeps every n-th row"},
    {"INTO", "SELECT INTO", "write CREATE SINK name WITH (options) AS SELECT"},

    {"COLLATE", "COLLATE", "strings compare by their bytes; use lower() to ignore case"},
    {"ESCAPE", "LIKE with ESCAPE", "use matches(text, regex) or contains(text, part)"},
    {"SIMILAR", "SIMILAR TO", "use matches(text, regex)"},
    {"REGEXP", "REGEXP", "use regexContains(text, regex)"},
}};

template <class Words>
bool isAmong(std::string_view word, const Words& words) {
  return std::ranges::any_of(words, [&](std::string_view each) { return sameName(word, each); });
}

const Refusal* refusalOf(std::string_view word) {
  const auto* found =
      std::ranges::find_if(kRefusals, [&](const Refusal& each) { return sameName(word, each.keyword); });
  return found == kRefusals.end() ? nullptr : found;
}

std::optional<std::string_view> keywordMisspeltAs(std::string_view word) {
  for (const std::string_view keyword : {"SELECT", "FROM", "WHERE", "GROUP", "HAVING", "UNION", "INTERSECT", "EXCEPT",
                                         "JOIN", "LEFT", "INNER", "DISTINCT", "CREATE"}) {
    if (word.size() <= keyword.size() + 1 && editDistance(lowerCase(word), lowerCase(keyword)) == 1) return keyword;
  }
  return std::nullopt;
}

}  // namespace

void refuse(const Place& place, std::string_view what, std::string_view advice) {
  throw PlanError(place, fmt::format("{} is not supported; {}", what, advice));
}

Literal textLiteral(std::string_view text, const Place& place) {
  Literal literal{.place = place};
  literal.text.appendReplacement(text, place);
  return literal;
}

Literal numberLiteral(std::string_view digits, const Place& place) {
  return {.kind = Literal::Kind::Number, .place = place, .text = textLiteral(digits, place).text};
}

Literal trueLiteral(const Place& place) {
  return {.kind = Literal::Kind::Boolean, .place = place, .text = textLiteral("true", place).text};
}

Literal listLiteral(std::vector<Literal> items, const Place& place) {
  return {.kind = Literal::Kind::List, .place = place, .items = std::move(items)};
}

Literal SqlTokens::takeText(std::string_view what) {
  if (!atText()) failExpecting(what);
  return {.place = place(), .text = unquoted(take())};
}

bool SqlTokens::atName() const {
  return at(Token::Kind::Word) ? !isAmong(spelling(next()), kReserved) : at(Token::Kind::String) && !atText();
}

Name SqlTokens::takeName(std::string_view what) {
  if (at(Token::Kind::Word) && !atName()) {
    throw PlanError(place(), fmt::format("expected {0}, found the keyword {1}; as a name it is written \"{1}\"", what,
                                         spelling(next())));
  }
  return takeAnyName(what);
}

Name SqlTokens::takeAnyName(std::string_view what) {
  if (!at(Token::Kind::Word) && !atName()) failExpecting(what);
  Name name{.place = place()};
  name.text = at(Token::Kind::Word) ? std::string(spelling(take())) : unquoted(take()).str();
  if (name.text.empty() || name.text.size() > kLongestName) {
    throw PlanError(name.place, fmt::format("a name must have from 1 to {} bytes", kLongestName));
  }
  return name;
}

Name SqlTokens::takeStreamName() {
  Name name = takeName("a stream's name");
  while (at(":") || at(".")) {
    name.text += spelling(take());
    name.text += takeWord("the rest of the name");
  }
  return name;
}

std::vector<Name> SqlTokens::takeNameList() {
  std::vector<Name> names;
  expect("(");
  do {
    names.push_back(takeAnyName("a column's name"));
  } while (accept(","));
  if (!accept(")")) failExpecting("',' or ')'");
  return names;
}

std::string SqlTokens::takeAlias() {
  if (accept("AS")) return takeAnyName("a name").text;
  const std::string_view word = spelling(next());
  if (!atName() || isAmong(word, kContinuations) || refusalOf(word) != nullptr) return "";
  bareAlias_ = next();
  return takeName("a name").text;
}

bool SqlTokens::acceptBoth(std::string_view first, std::string_view second) {
  return at(first) && followedBy(second) && accept(first) && accept(second);
}

Literal SqlTokens::takeDuration() {
  accept("INTERVAL");
  if (!at(Token::Kind::Number) && !atText()) failExpecting("a duration such as 10 SECONDS");
  const Place start = place();
  Literal amount = atText() ? takeText("") : textLiteral(spelling(take()), start);
  constexpr std::array<std::string_view, 14> kMayFollow{"RESOLVE",   "FORGET", "REPORT",   "CREATE",   "SLIDE",
                                                        "ADVANCE",   "TIME",   "TUPLE",    "TUPLES",   "ROWS",
                                                        "PARTITION", "AS",     "TIMEZONE", "PRECEDING"};
  const std::string_view word = spelling(next());
  const bool hasOwnUnit = amount.asString().find_first_not_of("0123456789.-") != std::string::npos;
  if (!at(Token::Kind::Word) || hasOwnUnit || isAmong(word, kMayFollow) || at("OFFSET")) return amount;
  if (!timeUnitNamed(word) && !isCalendarUnit(word))
    throw PlanError(place(), unknownName("time unit", word, timeUnitNames()));
  take();
  return textLiteral(fmt::format("{} {}", amount.asString(), word), start);
}

void SqlTokens::failAtClause(std::string_view expected) const {
  if (const Refusal* refusal = refusalOf(spelling(next()))) refuse(place(), refusal->what, refusal->advice);
  const bool followsAlias = bareAlias_ && bareAlias_->end == takenUntil();
  for (const Token& token : {followsAlias ? *bareAlias_ : next(), next()}) {
    if (const std::optional<std::string_view> meant = keywordMisspeltAs(spelling(token))) {
      throw PlanError(text().placeAt(token.begin),
                      fmt::format("unknown keyword '{}'; did you mean '{}'?", spelling(token), *meant));
    }
  }
  failExpecting(expected);
}

}  // namespace nostos::sql
