// The clauses of MATCH_RECOGNIZE.
#include "operators/catalogue/durations.h"
#include "plans/sql/parser.h"

namespace nostos::sql {
namespace {

void parseRowsPerMatch(SqlTokens& tokens, RowPattern& pattern) {
  const Place place = tokens.place();
  const bool givesAll = tokens.acceptBoth("ALL", "ROWS");
  if (!givesAll && !tokens.acceptBoth("ONE", "ROW")) return;
  tokens.expect("PER");
  tokens.expect("MATCH");
  if (givesAll) pattern.settings.emplace_back("allRows", trueLiteral(place));
  if (tokens.acceptBoth("SHOW", "EMPTY")) tokens.expect("MATCHES");
  if (tokens.at("OMIT")) refuse(tokens.place(), "OMIT EMPTY MATCHES", "drop the rows whose CLASSIFIER() is null");
  if (tokens.at("WITH"))
    refuse(tokens.place(), "WITH UNMATCHED ROWS", "add an alternative that takes any row, as in (A B+ | OTHER)");
}

void parseSkip(SqlTokens& tokens, RowPattern& pattern) {
  if (!tokens.acceptBoth("AFTER", "MATCH")) return;
  tokens.expect("SKIP");
  const Place place = tokens.place();
  if (tokens.acceptBoth("PAST", "LAST")) return tokens.expect("ROW");
  if (!tokens.accept("TO")) tokens.failExpecting("PAST LAST ROW or TO");
  if (tokens.acceptBoth("NEXT", "ROW")) return pattern.settings.push_back({"skip", textLiteral("to_next_row", place)});
  const bool isFirst = tokens.accept("FIRST");
  if (!isFirst) tokens.accept("LAST");
  const Name variable = tokens.takeAnyName("a pattern variable");
  pattern.settings.emplace_back("skip", textLiteral(isFirst ? "to_first" : "to_last", place));
  pattern.settings.emplace_back("skipTo", textLiteral(variable.text, variable.place));
}

/// The operator reads what stands in the brackets.
Literal parseRegex(SqlTokens& tokens) {
  tokens.expect("PATTERN");
  tokens.expect("(");
  const Place place = tokens.place();
  const std::size_t begin = tokens.next().begin;
  for (std::size_t depth = 0; depth > 0 || !tokens.at(")"); tokens.take()) {
    if (tokens.at(Token::Kind::End)) tokens.failExpecting("')'");
    if (tokens.at("(")) ++depth;
    if (tokens.at(")")) --depth;
  }
  const std::size_t end = tokens.take().begin;
  return {.place = place, .text = tokens.text().slice(begin, end)};
}

void parseWithin(SqlTokens& tokens, RowPattern& pattern) {
  if (!tokens.accept("WITHIN")) return;
  const Place place = tokens.place();
  pattern.settings.emplace_back("within", textLiteral(durationText(lengthOf(parseIntervalValue(tokens))), place));
}

}  // namespace

RowPattern parseRowPattern(Parser& parser) {
  SqlTokens& tokens = parser.tokens;
  const Tokens::Nesting nesting(tokens);
  RowPattern pattern{tokens.place()};
  Select unused;
  parser.wantsFinal = true;
  tokens.expect("(");
  if (tokens.acceptBoth("PARTITION", "BY")) {
    do {
      pattern.partition.push_back(parseColumn(tokens));
    } while (tokens.accept(","));
  }
  if (tokens.acceptBoth("ORDER", "BY")) pattern.order = parseOrder(parser, unused);
  const bool wasInPattern = std::exchange(parser.inPattern, true);
  if (tokens.accept("MEASURES")) {
    do {
      checkLength(pattern.measures.size(), kLongestList, "MEASURES", tokens);
      Syntax value = parseValue(parser, unused);
      tokens.accept("AS");
      pattern.measures.emplace_back(tokens.takeName("the measure's name"), std::move(value));
    } while (tokens.accept(","));
  }
  parseRowsPerMatch(tokens, pattern);
  parseSkip(tokens, pattern);
  pattern.settings.emplace_back("pattern", parseRegex(tokens));
  parseWithin(tokens, pattern);
  if (tokens.at("SUBSET")) refuse(tokens.place(), "SUBSET", "a column without a variable reads all rows of the match");
  if (tokens.accept("DEFINE")) {
    do {
      checkLength(pattern.conditions.size(), kLongestList, "DEFINE", tokens);
      Name variable = tokens.takeAnyName("a pattern variable");
      tokens.expect("AS");
      pattern.conditions.emplace_back(std::move(variable), parseValue(parser, unused));
    } while (tokens.accept(","));
  }
  parseWithin(tokens, pattern);
  tokens.expect(")");
  parser.inPattern = wasInPattern;
  return pattern;
}

}  // namespace nostos::sql
