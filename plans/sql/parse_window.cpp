// The window in square brackets, in the spellings of CQL and of Odysseus.
#include "nostos/text.h"
#include "plans/sql/parser.h"

namespace nostos::sql {
namespace {

void parsePartition(SqlTokens& tokens, WindowClause& window) {
  if (!window.partition.empty() || !tokens.accept("PARTITION")) return;
  tokens.expect("BY");
  do {
    window.partition.push_back(parseColumn(tokens));
  } while (tokens.accept(","));
}

Literal parseCount(SqlTokens& tokens) {
  if (!tokens.at(Token::Kind::Number)) tokens.failExpecting("a number of rows");
  const Place place = tokens.place();
  return numberLiteral(tokens.spelling(tokens.take()), place);
}

Literal parseOffset(SqlTokens& tokens) {
  const bool isNegative = tokens.accept("-");
  const Literal amount = tokens.takeDuration();
  return isNegative ? textLiteral("-" + amount.asString(), amount.place) : amount;
}

void parseTimes(SqlTokens& tokens, WindowClause& window) {
  window.size = tokens.takeDuration();
  if (tokens.accept("SLIDE")) {
    window.slide = tokens.takeDuration();
  } else if (tokens.accept("ADVANCE")) {
    window.advance = tokens.takeDuration();
  }
  if (tokens.accept("OFFSET")) window.offset = parseOffset(tokens);
  if (tokens.accept("TIMEZONE")) window.timezone = tokens.takeText("a time zone such as 'Europe/Berlin'");
  if (!window.offset && tokens.accept("OFFSET")) window.offset = parseOffset(tokens);
}

[[noreturn]] void refuseSteppingRows(const Place& place) {
  refuse(place, "a window of rows with SLIDE or ADVANCE", "it moves on with every row");
}

void parseOdysseusForm(SqlTokens& tokens, WindowClause& window) {
  parseTimes(tokens, window);
  if (!tokens.accept("TUPLE")) return void(tokens.accept("TIME"));
  window.kind = WindowClause::Kind::Rows;
  if (window.slide) refuseSteppingRows(window.slide->place);
  if (window.advance && window.advance->asInteger() != 1) refuseSteppingRows(window.advance->place);
  window.advance.reset();
}

}  // namespace

std::optional<WindowClause> parseWindow(SqlTokens& tokens) {
  WindowClause window{.place = tokens.place()};
  tokens.expect("[");
  if (tokens.accept("UNBOUNDED") || tokens.acceptBoth("RANGE", "UNBOUNDED") || tokens.acceptBoth("ROWS", "UNBOUNDED")) {
    tokens.expect("]");
    return std::nullopt;
  }
  parsePartition(tokens, window);
  if (tokens.accept("NOW")) {
    window.size = textLiteral("1ns", window.place);
  } else if (tokens.accept("RANGE")) {
    parseTimes(tokens, window);
  } else if (tokens.accept("SIZE")) {
    parseOdysseusForm(tokens, window);
  } else if (tokens.accept("SESSION")) {
    window.kind = WindowClause::Kind::Session;
    window.size = tokens.takeDuration();
  } else if (tokens.accept("ROWS")) {
    window.kind = WindowClause::Kind::Rows;
    window.size = parseCount(tokens);
    if (tokens.at("SLIDE") || tokens.at("ADVANCE")) refuseSteppingRows(tokens.place());
  } else {
    const Place place = tokens.place();
    throw PlanError(place, unknownName("window", tokens.takeWord("a window such as RANGE 10 SECONDS"),
                                       {"RANGE", "ROWS", "SESSION", "PARTITION", "NOW", "UNBOUNDED", "SIZE"}));
  }
  parsePartition(tokens, window);
  if (!tokens.accept("]")) {
    tokens.failExpecting(window.kind == WindowClause::Kind::Range && !window.slide ? "SLIDE or ']'" : "']'");
  }
  return window;
}

}  // namespace nostos::sql
