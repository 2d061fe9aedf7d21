// SQL's expressions.
#include <fmt/format.h>

#include <array>

#include "nostos/text.h"
#include "operators/text/interval_text.h"
#include "operators/text/time_text.h"
#include "plans/sql/function_names.h"
#include "plans/sql/parser.h"
#include "plans/sql/shorthands.h"

namespace nostos::sql {
namespace {

constexpr int kNot = 3;
constexpr int kTest = 4;
constexpr int kPower = 9;
/// The title of a time that was written as a DATE.
constexpr std::string_view kDate = "DATE";

struct Infix {
  std::string_view spelling;
  std::string_view name;
  int precedence;
};

constexpr std::array<Infix, 17> kInfixes{{
    {"or", "or", 1},
    {"and", "and", 2},
    {"=", "=", kTest},
    {"==", "=", kTest},
    {"!=", "!=", kTest},
    {"<>", "!=", kTest},
    {"<", "<", 5},
    {"<=", "<=", 5},
    {">", ">", 5},
    {">=", ">=", 5},
    {"||", "concat", 6},
    {"+", "+", 7},
    {"-", "-", 7},
    {"*", "*", 8},
    {"/", "/", 8},
    {"%", "%", 8},
    {"^", "^", kPower},
}};

std::string pluralOf(const std::string& unit) { return lowerCase(unit).ends_with('s') ? unit : unit + 's'; }

class ValueParser {
 public:
  ValueParser(Parser& parser, Select& select) : parser_(parser), tokens_(parser.tokens), select_(select) {}

  /// Takes the operators that bind more tightly than `lowest`.
  Syntax above(int lowest) {
    Syntax left = operand();
    while (true) {
      if (lowest < kTest && atTest()) {
        left = test(std::move(left));
        continue;
      }
      const auto* found = std::ranges::find_if(kInfixes, [&](const Infix& each) { return tokens_.at(each.spelling); });
      if (found == kInfixes.end() || found->precedence <= lowest) return left;
      const Place place = tokens_.place();
      tokens_.take();
      if ((tokens_.at("ANY") || tokens_.at("ALL") || tokens_.at("SOME")) && tokens_.followedBy("(")) {
        refuse(tokens_.place(), "a comparison with ANY, SOME or ALL", "write [NOT] EXISTS or IN");
      }
      std::optional<Tokens::Nesting> nesting;
      if (found->precedence == kPower) nesting.emplace(tokens_);
      Syntax right = above(nesting ? kPower - 1 : found->precedence);
      if (std::optional<Syntax> days = inDays(found->name, place, left, right)) {
        left = std::move(*days);
        continue;
      }
      left = found->name == "concat" ? concatenated(place, std::move(left), std::move(right))
                                     : operation(std::string(found->name), place, std::move(left), std::move(right));
    }
  }

 private:
  Syntax value() { return above(0); }
  Syntax again(const Syntax& syntax) { return repeated(syntax, parser_.builder); }

  static Syntax asDate(Syntax time) {
    time.title = kDate;
    return time;
  }

  /// A whole number beside a DATE, and the difference of two, count days.
  std::optional<Syntax> inDays(std::string_view name, const Place& place, const Syntax& left, const Syntax& right) {
    const bool movesDate = (name == "+" || name == "-") && right.kind == Syntax::Kind::Constant &&
                           std::holds_alternative<std::int64_t>(right.constant);
    const bool subtractsDate = name == "-" && right.title == kDate;
    if (left.title != kDate || !(movesDate || subtractsDate) || !parser_.takesDuckdbMeaning()) return std::nullopt;
    if (subtractsDate) return namedCall({"date_diff", place}, {constantAt(place, "day"), right, left}, parser_.builder);
    return asDate(operation(std::string(name), place, left, namedCall({"to_days", place}, {right}, parser_.builder)));
  }

  /// One call for a whole chain, which therefore does not nest.
  static Syntax concatenated(const Place& place, Syntax left, Syntax right) {
    if (!isCall(left, "concat")) return functionCall("concat", place, std::move(left), std::move(right));
    left.arguments.push_back(std::move(right));
    return applied(Syntax::Kind::Function, "concat", left.place, std::move(left.arguments));
  }

  bool atTest() const {
    const bool negated = tokens_.at("NOT");
    return tokens_.at("IS") || std::ranges::any_of(std::array{"IN", "BETWEEN", "LIKE", "ILIKE"}, [&](const char* word) {
             return negated ? tokens_.followedBy(word) : tokens_.at(word);
           });
  }

  Syntax test(Syntax subject) {
    const Place place = tokens_.place();
    const bool afterIs = tokens_.accept("IS");
    const bool negated = tokens_.accept("NOT");
    Syntax holds = afterIs ? identityTest(place, std::move(subject)) : rangeTest(place, std::move(subject));
    return negated ? prefixed("not", place, std::move(holds)) : holds;
  }

  Syntax identityTest(const Place& place, Syntax subject) {
    if (tokens_.accept("NULL")) return functionCall("isNull", place, std::move(subject));
    if (tokens_.accept("TRUE")) return functionCall("coalesce", place, std::move(subject), constantAt(place, false));
    if (tokens_.accept("FALSE")) {
      return functionCall("coalesce", place, prefixed("not", place, std::move(subject)), constantAt(place, false));
    }
    if (!tokens_.acceptBoth("DISTINCT", "FROM")) tokens_.failExpecting("NULL, TRUE, FALSE or DISTINCT FROM");
    Syntax other = above(kTest);
    Syntax oneIsNull =
        binary("!=", place, functionCall("isNull", place, again(subject)), functionCall("isNull", place, again(other)));
    return functionCall("coalesce", place, binary(std::string(kDiffers), place, std::move(subject), std::move(other)),
                        std::move(oneIsNull));
  }

  Syntax rangeTest(const Place& place, Syntax subject) {
    if (tokens_.accept("LIKE")) return functionCall("like", place, std::move(subject), above(kTest));
    if (tokens_.accept("ILIKE")) {
      return functionCall("like", place, functionCall("lower", place, std::move(subject)),
                          functionCall("lower", place, above(kTest)));
    }
    if (tokens_.accept("BETWEEN")) {
      Syntax fromLow = binary(">=", place, again(subject), above(kTest));
      tokens_.expect("AND");
      return binary("and", place, std::move(fromLow), binary("<=", place, std::move(subject), above(kTest)));
    }
    tokens_.expect("IN");
    const Tokens::Nesting nesting(tokens_);
    tokens_.expect("(");
    if (atQuery(tokens_)) return withSubquery(applied(Syntax::Kind::InSubquery, "", place, {std::move(subject)}));
    std::vector<Syntax> equalities;
    std::size_t terms = 0;
    do {
      const Place at = tokens_.place();
      terms += equalities.emplace_back(binary("=", at, again(subject), value())).terms;
    } while (terms <= kMostExpressionTerms && tokens_.accept(","));
    Syntax any = joinedBy("or", equalities);
    if (!tokens_.accept(")")) tokens_.failExpecting("',' or ')'");
    return any;
  }

  /// Reads the query and its closing bracket.
  Syntax withSubquery(Syntax use) {
    QueryPtr query = parseQuery(parser_);
    use.constant = std::ssize(select_.subqueries);
    select_.subqueries.push_back(std::move(query));
    if (!tokens_.accept(")")) tokens_.failAtClause("')'");
    return use;
  }

  Syntax operand() {
    parser_.builder.countTerms(1, tokens_.place());
    Syntax result = primary();
    while (tokens_.at(":") && tokens_.followedBy(":")) {
      tokens_.take();
      tokens_.take();
      result = converted(std::move(result));
    }
    return result;
  }

  Syntax primary() {
    const Place place = tokens_.place();
    if (tokens_.at(Token::Kind::Number)) return parseNumber(tokens_, place, "");
    if (tokens_.atText()) return constantAt(place, tokens_.takeText("").asString());
    if (tokens_.accept("TRUE")) return constantAt(place, true);
    if (tokens_.accept("FALSE")) return constantAt(place, false);
    if (tokens_.accept("NULL")) return constantAt(place, {});
    if (tokens_.accept("$")) return parameter(place);
    if (std::optional<Syntax> time = timeConstant(place)) return std::move(*time);

    if (parser_.inPattern && (tokens_.at("FINAL") || tokens_.at("RUNNING")) &&
        tokens_.afterNext().kind == Token::Kind::Word && !tokens_.followedBy("AS")) {
      const Tokens::Nesting nesting(tokens_);
      const bool isFinal = tokens_.at("FINAL");
      tokens_.take();
      return isFinal ? functionCall("final", place, primary()) : primary();
    }
    if (tokens_.atName() && !tokens_.followedBy("(")) return parseColumn(tokens_);

    const Tokens::Nesting nesting(tokens_);
    if (tokens_.accept("NOT")) return prefixed("not", place, above(kNot));
    if (tokens_.accept("+")) return operand();
    if (tokens_.accept("-")) {
      return tokens_.at(Token::Kind::Number) ? parseNumber(tokens_, place, "-") : prefixed("-", place, operand());
    }
    if (tokens_.accept("CASE")) return choice(place);
    if (tokens_.acceptBoth("EXISTS", "(")) return withSubquery({.kind = Syntax::Kind::Exists, .place = place});
    if (tokens_.atName()) return call();
    if (!tokens_.accept("(")) tokens_.takeName("a value");
    if (atQuery(tokens_)) {
      parser_.wantsFinal = true;
      return withSubquery({.kind = Syntax::Kind::ScalarSubquery, .place = place});
    }
    Syntax inner = value();
    if (tokens_.at(",")) refuse(place, "a list of values in brackets", "compare them one by one");
    if (!tokens_.accept(")")) tokens_.failAtClause("')'");
    return inner;
  }

  Syntax parameter(const Place& place) {
    const std::string name = tokens_.at(Token::Kind::Number) ? std::string(tokens_.spelling(tokens_.take()))
                                                             : tokens_.takeWord("a parameter's name");
    const Value& given = parser_.builder.parameter(name, place);
    if (const auto* time = std::get_if<Timestamp>(&given))
      return functionCall("toTimestamp", place, constantAt(place, isoTimeText(time->nanoseconds)));
    return constantAt(place, given);
  }

  std::optional<Syntax> timeConstant(const Place& place) {
    if (tokens_.at("CURRENT_TIMESTAMP") || tokens_.at("CURRENT_DATE")) {
      refuse(place, tokens_.spelling(tokens_.next()), "results depend on the rows' own times, never on the clock");
    }
    const bool beforeText = tokens_.isText(tokens_.afterNext());
    if (tokens_.at("INTERVAL") && (beforeText || tokens_.afterNext().kind == Token::Kind::Number)) {
      return parseIntervalValue(tokens_);
    }
    const bool isDate = tokens_.at("DATE");
    if (!beforeText || !(tokens_.accept("TIMESTAMP") || tokens_.accept("TIMESTAMPTZ") || tokens_.accept("DATE")))
      return std::nullopt;
    const Literal text = tokens_.takeText("");
    if (!parseIsoTime(text.asString())) text.fail("expected a time such as '2024-05-01 12:00:00'");
    Syntax time = functionCall("toTimestamp", place, constantAt(place, text.asString()));
    return isDate ? asDate(std::move(time)) : time;
  }

  Syntax choice(const Place& place) {
    const std::optional<Syntax> subject = tokens_.at("WHEN") ? std::nullopt : std::optional(value());
    std::vector<std::pair<Syntax, Syntax>> branches;
    do {
      const Place at = tokens_.place();
      tokens_.expect("WHEN");
      if (branches.size() + 1 == kDeepestNesting) {
        throw PlanError(at, fmt::format("a CASE may have {} branches; join with a table instead", branches.size()));
      }
      Syntax condition = subject ? binary("=", at, again(*subject), value()) : value();
      tokens_.expect("THEN");
      branches.emplace_back(std::move(condition), value());
    } while (tokens_.at("WHEN"));
    Syntax result = tokens_.accept("ELSE") ? value() : constantAt(place, {});
    if (!tokens_.accept("END")) tokens_.failExpecting("WHEN, ELSE or END");
    for (; !branches.empty(); branches.pop_back()) {
      auto& [condition, outcome] = branches.back();
      result = functionCall("eif", place, std::move(condition), std::move(outcome), std::move(result));
      result.title = kChoice;
    }
    return result;
  }

  /// Reads a type.
  Syntax converted(Syntax subject) {
    ColumnType type = parseType(parser_);
    const Place& place = type.name.place;
    if ((type.name.text == "Long" || type.name.text == "Integer") && parser_.takesDuckdbMeaning()) {
      // There 2.5 as it is written is a decimal, whose halves round away from zero.
      const bool isDecimal = std::holds_alternative<double>(subject.constant);
      subject = functionCall(isDecimal ? "round" : "nearestWhole", place, std::move(subject));
    }
    Syntax result = namedCall({"to" + type.name.text, place}, {std::move(subject)}, parser_.builder);
    if (type.isDate) return asDate(functionCall("startOf", place, std::move(result), constantAt(place, "day")));
    return type.decimals ? functionCall("round", place, std::move(result), std::move(*type.decimals)) : result;
  }

  Syntax call() {
    const Place place = tokens_.place();
    if (tokens_.acceptBoth("CAST", "(") || tokens_.acceptBoth("TRY_CAST", "(")) {
      Syntax subject = value();
      tokens_.expect("AS");
      return closed(converted(std::move(subject)));
    }
    if (!isListed("position", parser_.builder.catalogue()) && tokens_.acceptBoth("POSITION", "(")) {
      Syntax part = above(kTest);
      tokens_.expect("IN");
      return closed(namedCall({"strpos", place}, {value(), std::move(part)}, parser_.builder));
    }
    if (tokens_.acceptBoth("INTERVAL", "(")) {
      Syntax count = closed(value());
      return namedCall({"to_" + pluralOf(tokens_.takeWord("a unit, such as SECOND")), place}, {std::move(count)},
                       parser_.builder);
    }
    if (!tokens_.acceptBoth("EXTRACT", "(")) return parseCall(parser_, select_);
    const Literal part = tokens_.atText() ? tokens_.takeText("")
                                          : textLiteral(tokens_.takeWord("a part of a time, such as HOUR"), place);
    tokens_.expect("FROM");
    return closed(partOfTime(part, value(), place));
  }

  Syntax closed(Syntax syntax) {
    tokens_.expect(")");
    return syntax;
  }

  Parser& parser_;
  SqlTokens& tokens_;
  Select& select_;
};

}  // namespace

Syntax parseValue(Parser& parser, Select& select) { return ValueParser(parser, select).above(0); }

Syntax parseIntervalValue(SqlTokens& tokens) {
  const Place place = tokens.place();
  SqlTokens ahead = tokens;
  ahead.accept("INTERVAL");
  std::optional<Interval> interval;
  bool takesWord = false;
  if (ahead.atText() || ahead.at(Token::Kind::Number)) {
    const std::string amount =
        ahead.atText() ? ahead.takeText("").asString() : std::string(ahead.spelling(ahead.take()));
    interval = parseInterval(amount);
    takesWord = !interval && ahead.at(Token::Kind::Word);
    if (takesWord) interval = parseInterval(fmt::format("{} {}", amount, ahead.spelling(ahead.next())));
  }
  if (!interval) {
    // That says what is wrong with it, unless it is a bare number.
    const Literal length = tokens.takeDuration();
    length.asDuration(1);
    length.fail("give a unit, as in INTERVAL '5' MINUTES");
  }
  tokens.accept("INTERVAL");
  tokens.take();
  if (takesWord) tokens.take();
  if (interval->months == 0) return intervalAt(place, interval->length);
  if (interval->length != 0)
    refuse(place, "an interval of both months and days or less", "add the two one after the other");
  return {.kind = Syntax::Kind::Months, .place = place, .constant = interval->months};
}

Duration lengthOf(const Syntax& interval) {
  if (interval.kind != Syntax::Kind::Interval)
    throw PlanError(interval.place, "expected a fixed length, such as INTERVAL '30' DAYS");
  return std::get<std::int64_t>(interval.constant);
}

Syntax parseColumn(SqlTokens& tokens) {
  const bool isQuoted = tokens.at(Token::Kind::String);
  const Name first = tokens.takeName("a column's name");
  Syntax column = nameAt(first.place, first.text);
  // For the advice that text takes single quotes.
  if (isQuoted) column.constant = true;
  while (true) {
    // The position of an element, as in readings.0.v, is a number to the tokenizer.
    const bool isElement = tokens.at(Token::Kind::Number) && tokens.next().begin == tokens.takenUntil();
    const bool isPart =
        tokens.at(":") ? tokens.afterNext().kind == Token::Kind::Word : tokens.at(".") && !tokens.followedBy("*");
    if (!isElement && !isPart) return column;
    column.name += tokens.spelling(tokens.take());
    if (!isElement) column.name += tokens.takeAnyName("a column's name").text;
  }
}

}  // namespace nostos::sql
