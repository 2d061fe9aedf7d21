// The items of FROM, and how they are joined.
#include <fmt/format.h>

#include "nostos/text.h"
#include "plans/sql/parser.h"
#include "plans/sql/shorthands.h"

namespace nostos::sql {
namespace {

constexpr std::size_t kMostJoined = 100;
constexpr std::array kFileReaders{"read_csv", "read_csv_auto", "read_json", "read_json_auto", "read_ndjson"};

bool endsLikeDataFile(const std::string& name) {
  const std::string key = lowerCase(name);
  return key.ends_with(".csv") || key.ends_with(".tsv") || key.ends_with(".json") || key.ends_with(".jsonl");
}

/// A file, a subquery or a name, with any options.
FromItem parseRows(Parser& parser) {
  SqlTokens& tokens = parser.tokens;
  FromItem item{.name = {.place = tokens.place()}};
  if (tokens.atText()) {
    item.isFile = true;
    item.name.text = tokens.takeText("").asString();
  } else if (tokens.at("(")) {
    const Tokens::Nesting nesting(tokens);
    tokens.take();
    if (tokens.at("VALUES")) refuse(tokens.place(), "VALUES", "put the rows in a file");
    if (!atQuery(tokens) && !tokens.at("(")) {
      refuse(item.name.place, "a join in brackets", "make it a subquery, as in (SELECT ... FROM a JOIN b ON ...)");
    }
    item.subquery = parseQuery(parser);
    if (!tokens.accept(")")) tokens.failAtClause("')'");
  } else if (tokens.followedBy("(") &&
             std::ranges::any_of(kFileReaders, [&](const char* each) { return tokens.accept(each); })) {
    tokens.expect("(");
    item.isFile = true;
    item.name.text = tokens.takeText("a file's name in single quotes").asString();
    if (tokens.at(",")) refuse(tokens.place(), "an option here", "write FROM 'file' WITH (options)");
    tokens.expect(")");
  } else {
    item.name = tokens.takeStreamName();
    item.isFile = endsLikeDataFile(item.name.text) && !parser.builder.knows(item.name.text);
    if (tokens.at("(")) {
      refuse(item.name.place, fmt::format("{}(...) in FROM", item.name.text),
             "write a stream's name, a 'file', or TUMBLE, HOP or SESSION");
    }
  }
  if (item.isFile && tokens.at("WITH") && tokens.followedBy("(")) {
    tokens.take();
    item.fileOptions = parseOptions(tokens);
  }
  return item;
}

std::optional<TableWindow::Kind> atTableWindow(const SqlTokens& tokens) {
  return tokens.at(Token::Kind::Word) && tokens.followedBy("(") ? tableWindowNamed(tokens.spelling(tokens.next()))
                                                                : std::nullopt;
}

/// `TUMBLE(TABLE rows, DESCRIPTOR(time), size)`, and the like.
FromItem parseTableWindow(Parser& parser) {
  SqlTokens& tokens = parser.tokens;
  if (!atTableWindow(tokens)) tokens.failExpecting("TUMBLE, HOP or SESSION");
  TableWindow window{*atTableWindow(tokens), tokens.place()};
  tokens.take();
  tokens.expect("(");
  tokens.accept("TABLE");
  FromItem item = parseRows(parser);
  if (window.kind == TableWindow::Kind::Session && tokens.acceptBoth("PARTITION", "BY")) {
    const bool inBrackets = tokens.accept("(");
    do {
      window.partition.push_back(parseColumn(tokens));
    } while (!tokens.followedBy("DESCRIPTOR") && tokens.accept(","));
    if (inBrackets) tokens.expect(")");
  }
  for (const char* token : {",", "DESCRIPTOR", "("}) tokens.expect(token);
  window.time = parseColumn(tokens);
  tokens.expect(")");
  while (tokens.accept(",")) window.lengths.push_back(lengthOf(parseIntervalValue(tokens)));
  tokens.expect(")");
  item.tableWindow = std::move(window);
  parser.wantsFinal = true;
  return item;
}

FromItem parseFromItem(Parser& parser) {
  SqlTokens& tokens = parser.tokens;
  const bool isWrapped = tokens.acceptBoth("TABLE", "(");
  FromItem item = isWrapped || atTableWindow(tokens) ? parseTableWindow(parser) : parseRows(parser);
  if (isWrapped) tokens.expect(")");
  for (bool hasWindow = false;;) {
    if (item.isFile && item.fileOptions.empty() && tokens.at("WITH") && tokens.followedBy("(")) {
      tokens.take();
      item.fileOptions = parseOptions(tokens);
    } else if (tokens.at("[") && !std::exchange(hasWindow, true)) {
      item.window = parseWindow(tokens);
      parser.hasBracketWindow = true;
    } else if (!item.pattern && !item.tableWindow && tokens.accept("MATCH_RECOGNIZE")) {
      item.pattern = parseRowPattern(parser);
      item.alias.clear();
    } else {
      if (!item.alias.empty()) return item;
      item.alias = parser.takeAlias();
      if (item.alias.empty()) return item;
    }
  }
}

}  // namespace

void parseFrom(Parser& parser, Select& select) {
  SqlTokens& tokens = parser.tokens;
  select.from.push_back(parseFromItem(parser));
  while (true) {
    const Place place = tokens.place();
    const bool pairsAll = tokens.accept(",") || tokens.acceptBoth("CROSS", "JOIN");
    const bool isAsOf = !pairsAll && tokens.accept("ASOF");
    const JoinKind kind = pairsAll                 ? JoinKind::Inner
                          : tokens.accept("LEFT")  ? JoinKind::Left
                          : tokens.accept("RIGHT") ? JoinKind::Right
                          : tokens.accept("FULL")  ? JoinKind::Full
                                                   : JoinKind::Inner;
    if (kind != JoinKind::Inner) tokens.accept("OUTER");
    if (!pairsAll && !isAsOf && kind == JoinKind::Inner && !tokens.accept("INNER") && !tokens.at("JOIN")) return;
    if (isAsOf && kind > JoinKind::Left) refuse(place, "ASOF RIGHT or FULL JOIN", "write ASOF JOIN or ASOF LEFT JOIN");
    if (!pairsAll) tokens.expect("JOIN");
    parser.wantsFinal = parser.wantsFinal || isAsOf || kind > JoinKind::Left;
    checkLength(select.from.size(), kMostJoined, "FROM", tokens);
    FromItem item = parseFromItem(parser);
    item.joinPlace = place;
    item.join = kind;
    item.isAsOf = isAsOf;
    if (!pairsAll && tokens.accept("USING")) {
      item.sharedColumns = tokens.takeNameList();
    } else if (!pairsAll) {
      if (!tokens.accept("ON")) tokens.failAtClause("ON or USING");
      item.on = parseValue(parser, select);
    }
    select.from.push_back(std::move(item));
  }
}

}  // namespace nostos::sql
