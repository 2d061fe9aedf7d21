// Orders, and the windows of OVER and WINDOW.
#include <fmt/format.h>

#include <algorithm>

#include "nostos/text.h"
#include "operators/catalogue/durations.h"
#include "plans/sql/parser.h"
#include "plans/sql/shorthands.h"

namespace nostos::sql {
namespace {

Literal parseFrameEdge(SqlTokens& tokens, bool isEnd) {
  const Place place = tokens.place();
  if (tokens.acceptBoth("CURRENT", "ROW")) return numberLiteral("0", place);
  if (tokens.accept("UNBOUNDED")) {
    tokens.expect(isEnd ? "FOLLOWING" : "PRECEDING");
    return textLiteral("unbounded", place);
  }
  const bool isCount = tokens.at(Token::Kind::Number);
  if (!isCount && !tokens.at("INTERVAL") && !tokens.atText())
    tokens.failExpecting("a number, an INTERVAL, UNBOUNDED or CURRENT ROW");
  std::string amount =
      isCount ? std::string(tokens.spelling(tokens.take())) : durationText(lengthOf(parseIntervalValue(tokens)));
  if (amount.starts_with('-')) throw PlanError(place, "a frame's offset must not be negative");
  if (tokens.accept("PRECEDING")) {
    amount.insert(0, "-");
  } else if (!tokens.accept("FOLLOWING")) {
    tokens.failExpecting("PRECEDING or FOLLOWING");
  }
  return isCount ? numberLiteral(amount, place) : textLiteral(amount, place);
}

std::optional<Literal> parseFrame(SqlTokens& tokens) {
  const Place place = tokens.place();
  if (tokens.at("GROUPS")) refuse(place, "a frame of GROUPS", "write ROWS or RANGE");
  if (!tokens.at("ROWS") && !tokens.at("RANGE")) return std::nullopt;
  const Literal kind = textLiteral(lowerCase(tokens.spelling(tokens.take())), place);
  const bool hasEnd = tokens.accept("BETWEEN");
  const Literal from = parseFrameEdge(tokens, false);
  if (hasEnd) tokens.expect("AND");
  const Literal to = hasEnd ? parseFrameEdge(tokens, true) : numberLiteral("0", place);
  if (tokens.at("EXCLUDE"))
    refuse(tokens.place(), "EXCLUDE in a frame", "end the frame at 1 PRECEDING, or subtract the row's own value");
  return listLiteral({kind, from, to}, place);
}

/// A window may build only on those that WINDOW names before it.
void inherit(OverClause& window, std::span<const std::pair<Name, OverClause>> named) {
  while (const std::optional<Name> name = window.base) {
    const auto found =
        std::ranges::find_if(named, [&](const auto& each) { return sameName(each.first.text, name->text); });
    if (found == named.end()) {
      std::vector<std::string> names;
      for (const auto& each : named) names.push_back(each.first.text);
      throw PlanError(name->place, unknownName("window", name->text, names));
    }
    const OverClause& base = found->second;
    if (!window.partition.empty() || (!window.order.empty() && !base.order.empty())) {
      throw PlanError(name->place, "a window that builds on another cannot change its partition or its order");
    }
    window.partition = base.partition;
    if (window.order.empty()) window.order = base.order;
    if (!window.frame) window.frame = base.frame;
    window.base = base.base;
    named = named.first(found - named.begin());
  }
}

}  // namespace

std::vector<OrderItem> parseOrder(Parser& parser, Select& select) {
  constexpr std::size_t kMostKeys = 1000;
  SqlTokens& tokens = parser.tokens;
  std::vector<OrderItem> order;
  do {
    checkLength(order.size(), kMostKeys, "ORDER BY", tokens);
    OrderItem& item = order.emplace_back(OrderItem{parseValue(parser, select)});
    item.descending = !tokens.accept("ASC") && tokens.accept("DESC");
    item.nullsFirst = !tokens.acceptBoth("NULLS", "LAST") && tokens.acceptBoth("NULLS", "FIRST");
  } while (tokens.accept(","));
  return order;
}

OverClause parseOver(Parser& parser, Select& select) {
  SqlTokens& tokens = parser.tokens;
  const Tokens::Nesting nesting(tokens);
  if (!tokens.accept("(")) return {tokens.takeName("a window's name, or '('")};
  OverClause window;
  const auto isNext = [&](const char* word) { return tokens.at(word); };
  if (tokens.atName() && std::ranges::none_of(std::array{"PARTITION", "ORDER", "ROWS", "RANGE", "GROUPS"}, isNext)) {
    window.base = tokens.takeName("a window's name");
  }
  if (tokens.acceptBoth("PARTITION", "BY")) {
    do {
      checkLength(window.partition.size(), kMostExpressionTerms, "PARTITION BY", tokens);
      window.partition.push_back(parseValue(parser, select));
    } while (tokens.accept(","));
  }
  if (tokens.acceptBoth("ORDER", "BY")) window.order = parseOrder(parser, select);
  window.frame = parseFrame(tokens);
  if (!tokens.accept(")")) tokens.failExpecting("PARTITION BY, ORDER BY, ROWS, RANGE or ')'");
  return window;
}

Syntax withWindowParts(const Syntax& syntax, Select& select, ScriptBuilder& builder) {
  if (select.overs.empty()) return syntax;
  return replaceParts(syntax, [&](const Syntax& part) -> std::optional<Syntax> {
    if (!isOver(part)) return std::nullopt;
    OverClause& window = select.overs[std::get<std::int64_t>(part.constant)];
    inherit(window, select.windows);
    std::vector<Syntax> parts = part.arguments;
    for (const Syntax& key : window.partition) parts.push_back(repeated(key, builder));
    for (const OrderItem& key : window.order) parts.push_back(repeated(key.value, builder));
    Syntax whole = applied(part.kind, part.name, part.place, std::move(parts));
    whole.constant = part.constant;
    return whole;
  });
}

}  // namespace nostos::sql
