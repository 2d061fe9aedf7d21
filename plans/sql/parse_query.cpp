// SELECT, its clauses, and the set operations.
#include <absl/strings/ascii.h>
#include <fmt/format.h>

#include "nostos/text.h"
#include "plans/sql/parser.h"
#include "plans/sql/shorthands.h"

namespace nostos::sql {
namespace {

constexpr std::size_t kMostWindows = 100;

std::vector<Name> parseExcluded(SqlTokens& tokens) {
  if (!tokens.accept("EXCLUDE")) return {};
  return tokens.at("(") ? tokens.takeNameList() : std::vector{tokens.takeName("a column's name")};
}

/// `TUMBLE(time, size)`, and the like.
void parseGroupWindow(Parser& parser, Select& select) {
  SqlTokens& tokens = parser.tokens;
  if (select.groupWindow) throw PlanError(tokens.place(), "GROUP BY may have only one window");
  TableWindow window{*tableWindowNamed(tokens.spelling(tokens.next())), tokens.place()};
  tokens.take();
  tokens.expect("(");
  window.time = parseColumn(tokens);
  while (tokens.accept(",")) window.lengths.push_back(lengthOf(parseIntervalValue(tokens)));
  tokens.expect(")");
  select.groupWindow = std::move(window);
  parser.wantsFinal = true;
}

void parseGroupBy(Parser& parser, Select& select) {
  SqlTokens& tokens = parser.tokens;
  tokens.expect("BY");
  select.groupsByAll = tokens.accept("ALL");
  if (select.groupsByAll) return;
  do {
    const bool isSets = tokens.at("GROUPING") && tokens.followedBy("SETS");
    if (isSets || ((tokens.at("ROLLUP") || tokens.at("CUBE")) && tokens.followedBy("("))) {
      refuse(tokens.place(),
             isSets              ? "GROUPING SETS"
             : tokens.at("CUBE") ? "CUBE"
                                 : "ROLLUP",
             "write one SELECT for each grouping, with UNION ALL between them");
    }
    checkLength(select.groupBy.size(), kLongestList, "GROUP BY", tokens);
    const std::string word = lowerCase(tokens.spelling(tokens.next()));
    if (tableWindowNamed(word) && tokens.followedBy("(") && !parser.builder.catalogue().functions().contains(word)) {
      parseGroupWindow(parser, select);
    } else {
      select.groupBy.push_back(parseValue(parser, select));
    }
  } while (tokens.accept(","));
}

void parseWindows(Parser& parser, Select& select) {
  SqlTokens& tokens = parser.tokens;
  if (!tokens.accept("WINDOW")) return;
  do {
    checkLength(select.windows.size(), kMostWindows, "WINDOW", tokens);
    Name name = tokens.takeName("a window's name");
    tokens.expect("AS");
    OverClause window = parseOver(parser, select);
    select.windows.emplace_back(std::move(name), std::move(window));
  } while (tokens.accept(","));
}

Select parseSelect(Parser& parser) {
  SqlTokens& tokens = parser.tokens;
  Select select{.place = tokens.place()};
  if (!tokens.accept("SELECT")) tokens.failAtClause("SELECT");
  select.isDistinct = tokens.accept("DISTINCT");
  if (!select.isDistinct) tokens.accept("ALL");
  if (tokens.at("ON"))
    refuse(tokens.place(), "DISTINCT ON", "write QUALIFY row_number() OVER (PARTITION BY key ORDER BY ...) = 1");
  if (tokens.at("TOP") && tokens.afterNext().kind == Token::Kind::Number) {
    refuse(tokens.place(), "SELECT TOP", "write LIMIT at the end");
  }
  do {
    checkLength(select.items.size(), kLongestList, "SELECT", tokens);
    select.items.push_back(parseItem(parser, select));
  } while (tokens.accept(","));
  if (!tokens.accept("FROM")) tokens.failAtClause("',' or FROM");
  parseFrom(parser, select);
  if (tokens.accept("WHERE")) select.where = parseValue(parser, select);
  if (tokens.accept("GROUP")) parseGroupBy(parser, select);
  if (tokens.accept("HAVING")) select.having = parseValue(parser, select);
  parseWindows(parser, select);
  if (tokens.accept("QUALIFY")) {
    select.qualify = parseValue(parser, select);
    parser.wantsFinal = true;
  }
  parseWindows(parser, select);
  for (SelectItem& item : select.items) item.expression = withWindowParts(item.expression, select, parser.builder);
  if (select.qualify) select.qualify = withWindowParts(*select.qualify, select, parser.builder);
  return select;
}

Literal parseRowCount(SqlTokens& tokens) {
  if (!tokens.at(Token::Kind::Number)) tokens.failExpecting("a number of rows");
  const Place place = tokens.place();
  return numberLiteral(tokens.spelling(tokens.take()), place);
}

void parseLimit(SqlTokens& tokens, Select& select) {
  const auto skipRowWord = [&] { return tokens.accept("ROWS") || tokens.accept("ROW"); };
  while (true) {
    if (!select.limit && tokens.accept("LIMIT")) {
      if (!tokens.accept("ALL")) select.limit = parseRowCount(tokens);
    } else if (!select.offset && tokens.accept("OFFSET")) {
      select.offset = parseRowCount(tokens);
      skipRowWord();
    } else if (!select.limit && (tokens.acceptBoth("FETCH", "FIRST") || tokens.acceptBoth("FETCH", "NEXT"))) {
      select.limit = tokens.at(Token::Kind::Number) ? parseRowCount(tokens) : numberLiteral("1", tokens.place());
      if (!skipRowWord()) tokens.failExpecting("ROWS");
      tokens.expect("ONLY");
    } else {
      return;
    }
  }
}

/// ORDER BY and LIMIT become clauses of the query's SELECT, or else of one that is put around it.
QueryPtr withOrderAndLimit(Parser& parser, QueryPtr query) {
  SqlTokens& tokens = parser.tokens;
  if (!tokens.at("ORDER") && !tokens.at("LIMIT") && !tokens.at("OFFSET") && !tokens.at("FETCH")) return query;
  parser.wantsFinal = true;
  const Place place = tokens.place();
  Select select{.place = place};
  if (query->select && query->select->orderBy.empty() && !query->select->limit && !query->select->offset) {
    select = *query->select;
  } else {
    select.items.push_back({.expression = nameAt(place, ""), .isStar = true});
    select.from.push_back({.name = {"", place}, .subquery = std::move(query)});
  }
  if (tokens.accept("ORDER")) {
    tokens.expect("BY");
    select.ordersByAll = tokens.at("ALL");
    select.orderBy = parseOrder(parser, select);
    for (OrderItem& item : select.orderBy) item.value = withWindowParts(item.value, select, parser.builder);
  }
  parseLimit(tokens, select);
  return std::make_shared<const Query>(Query{.select = std::move(select)});
}

QueryPtr parseOperand(Parser& parser) {
  const Tokens::Nesting nesting(parser.tokens);
  if (!parser.tokens.accept("(")) return std::make_shared<const Query>(Query{.select = parseSelect(parser)});
  QueryPtr inner = parseQuery(parser);
  if (!parser.tokens.accept(")")) parser.tokens.failAtClause("')'");
  return inner;
}

QueryPtr queryOf(std::vector<Operand> operands) {
  if (operands.size() == 1) return operands[0].query;
  return std::make_shared<const Query>(Query{.operands = std::move(operands)});
}

/// INTERSECT binds more tightly than UNION and EXCEPT.
std::vector<Operand> parseChain(Parser& parser, bool ofIntersections) {
  SqlTokens& tokens = parser.tokens;
  std::vector<Operand> operands;
  for (Operand operand{.place = tokens.place()};;) {
    operand.query = ofIntersections ? parseOperand(parser) : queryOf(parseChain(parser, true));
    operands.push_back(operand);
    if (ofIntersections ? !tokens.at("INTERSECT") : !tokens.at("UNION") && !tokens.at("EXCEPT")) return operands;
    checkLength(operands.size(), kLongestList, "a chain of set operations", tokens);
    operand.place = tokens.place();
    operand.operation = ofIntersections      ? Operand::Operation::Intersect
                        : tokens.at("UNION") ? Operand::Operation::Union
                                             : Operand::Operation::Except;
    tokens.take();
    operand.keepsCopies = tokens.accept("ALL");
    if (!operand.keepsCopies) tokens.accept("DISTINCT");
  }
}

}  // namespace

SelectItem parseItem(Parser& parser, Select& select) {
  SqlTokens& tokens = parser.tokens;
  const std::size_t begin = tokens.next().begin;
  const Place place = tokens.place();
  if (tokens.accept("*")) return {.expression = nameAt(place, ""), .isStar = true, .excluded = parseExcluded(tokens)};
  SelectItem item{.expression = parseValue(parser, select)};
  item.isStar = item.expression.kind == Syntax::Kind::Name && tokens.acceptBoth(".", "*");
  if (item.isStar) {
    item.excluded = parseExcluded(tokens);
    return item;
  }
  item.text = tokens.between(begin, tokens.takenUntil());
  std::ranges::replace_if(item.text, absl::ascii_isspace, ' ');
  absl::RemoveExtraAsciiWhitespace(&item.text);
  item.alias = parser.takeAlias();
  return item;
}

void checkLength(std::size_t length, std::size_t most, std::string_view clause, const SqlTokens& tokens) {
  if (length == most) throw PlanError(tokens.place(), fmt::format("{} may have at most {} items", clause, most));
}

bool atQuery(SqlTokens tokens) {
  for (std::size_t depth = 0; depth < kDeepestNesting && tokens.at("("); ++depth) tokens.take();
  return tokens.at("SELECT") || tokens.at("WITH");
}

QueryPtr parseQuery(Parser& parser) {
  SqlTokens& tokens = parser.tokens;
  if (!tokens.accept("WITH")) return withOrderAndLimit(parser, queryOf(parseChain(parser, false)));
  if (tokens.at("RECURSIVE")) refuse(tokens.place(), "WITH RECURSIVE", "a plan has no cycles");
  Query query;
  do {
    checkLength(query.with.size(), kLongestList, "WITH", tokens);
    NamedQuery named{tokens.takeName("a name")};
    if (tokens.at("(")) named.columns = tokens.takeNameList();
    tokens.expect("AS");
    if (!tokens.at("(")) tokens.failExpecting("'('");
    named.query = parseOperand(parser);
    query.with.push_back(std::move(named));
  } while (tokens.accept(","));
  const Place place = tokens.place();
  query.operands = {{.place = place, .query = withOrderAndLimit(parser, queryOf(parseChain(parser, false)))}};
  return std::make_shared<const Query>(std::move(query));
}

}  // namespace nostos::sql
