#include "operators/expressions/syntax.h"

#include <absl/strings/ascii.h>
#include <absl/strings/numbers.h>
#include <fmt/format.h>

#include <algorithm>
#include <array>

namespace nostos {
namespace {

constexpr int kNot = 3;
constexpr int kEquality = 4;
constexpr int kPower = 8;

struct BinaryOperator {
  std::string_view spelling;
  std::string_view name;
  int precedence;
};

constexpr std::array<BinaryOperator, 18> kBinaryOperators{{
    {"or", "or", 1},
    {"||", "or", 1},
    {"and", "and", 2},
    {"&&", "and", 2},
    {"=", "=", kEquality},
    {"==", "=", kEquality},
    {"!=", "!=", kEquality},
    {"<>", "!=", kEquality},
    {"<", "<", 5},
    {"<=", "<=", 5},
    {">", ">", 5},
    {">=", ">=", 5},
    {"+", "+", 6},
    {"-", "-", 6},
    {"*", "*", 7},
    {"/", "/", 7},
    {"%", "%", 7},
    {"^", "^", kPower},
}};

Syntax unary(Syntax::Kind kind, std::string name, Place place, Syntax operand) {
  std::vector<Syntax> arguments;
  arguments.push_back(std::move(operand));
  return applied(kind, std::move(name), std::move(place), std::move(arguments));
}

Syntax parseAbove(Tokens& tokens, int lowest);

Syntax parseFunction(Tokens& tokens) {
  const Tokens::Nesting nesting(tokens);
  const Place place = tokens.place();
  std::string name = tokens.takeWord("a function");
  tokens.expect("(");
  std::vector<Syntax> arguments;
  std::size_t terms = 0;
  if (!tokens.at(")")) {
    do {
      arguments.push_back(parseExpression(tokens));
      terms += arguments.back().terms;
    } while (terms <= kMostExpressionTerms && tokens.accept(","));
  }
  Syntax call = applied(Syntax::Kind::Function, std::move(name), place, std::move(arguments));
  if (!tokens.accept(")")) tokens.failExpecting("',' or ')'");
  return call;
}

Syntax parseOperand(Tokens& tokens) {
  const Place place = tokens.place();
  if (tokens.at(Token::Kind::Number)) return parseNumber(tokens, place, "");
  if (tokens.at(Token::Kind::String)) return {.place = place, .constant = tokens.unquoted(tokens.take()).str()};
  if (tokens.accept("true")) return {.place = place, .constant = true};
  if (tokens.accept("false")) return {.place = place, .constant = false};
  if (tokens.accept("null")) return {.place = place};
  if (tokens.at("and") || tokens.at("or")) tokens.failExpecting("a value");
  if (tokens.at("{") || (tokens.at(Token::Kind::Word) && !tokens.at("not"))) {
    if (!tokens.at("{") && tokens.followedBy("(")) return parseFunction(tokens);
    return {.kind = Syntax::Kind::Name, .place = place, .name = parseName(tokens)};
  }
  const Tokens::Nesting nesting(tokens);
  if (tokens.accept("not")) return unary(Syntax::Kind::Operator, "not", place, parseAbove(tokens, kNot));
  if (tokens.accept("!")) return unary(Syntax::Kind::Operator, "not", place, parseOperand(tokens));
  if (tokens.accept("-")) {
    if (tokens.at(Token::Kind::Number)) return parseNumber(tokens, place, "-");
    return unary(Syntax::Kind::Operator, "-", place, parseOperand(tokens));
  }
  if (!tokens.accept("(")) tokens.failExpecting("a value");
  Syntax inner = parseExpression(tokens);
  tokens.expect(")");
  return inner;
}

bool atTest(const Tokens& tokens) {
  return tokens.at("is") || tokens.at("like") || (tokens.at("not") && tokens.followedBy("like"));
}

/// `IS [NOT] NULL` and `[NOT] LIKE pattern` are other spellings of functions.
Syntax parseTest(Tokens& tokens, Syntax subject) {
  const Place place = tokens.place();
  const bool isNullTest = tokens.accept("is");
  const bool negated = tokens.accept("not");
  tokens.expect(isNullTest ? "NULL" : "LIKE");
  std::vector<Syntax> arguments;
  arguments.push_back(std::move(subject));
  if (!isNullTest) arguments.push_back(parseAbove(tokens, kEquality));
  Syntax test = applied(Syntax::Kind::Function, isNullTest ? "isNull" : "like", place, std::move(arguments));
  return negated ? unary(Syntax::Kind::Operator, "not", place, std::move(test)) : test;
}

/// Takes the operators that bind more tightly than `lowest`.
Syntax parseAbove(Tokens& tokens, int lowest) {
  Syntax left = parseOperand(tokens);
  while (true) {
    if (lowest < kEquality && atTest(tokens)) {
      left = parseTest(tokens, std::move(left));
      continue;
    }
    const auto* found =
        std::ranges::find_if(kBinaryOperators, [&](const BinaryOperator& each) { return tokens.at(each.spelling); });
    if (found == kBinaryOperators.end() || found->precedence <= lowest) return left;
    const Place place = tokens.place();
    tokens.take();
    // A power groups to the right, so a chain of them nests.
    std::optional<Tokens::Nesting> nesting;
    if (found->precedence == kPower) nesting.emplace(tokens);
    Syntax right = parseAbove(tokens, nesting ? kPower - 1 : found->precedence);
    left = binary(std::string(found->name), place, std::move(left), std::move(right));
  }
}

}  // namespace

Syntax parseNumber(Tokens& tokens, const Place& place, const std::string& sign) {
  const std::string text = sign + std::string(tokens.spelling(tokens.take()));
  if (text.find_first_of(".eE") == std::string::npos) {
    std::int64_t whole = 0;
    if (!absl::SimpleAtoi(text, &whole)) throw PlanError(place, "this number does not fit in 64 bits; add '.0' to it");
    return {.place = place, .constant = whole};
  }
  double real = 0;
  if (!absl::SimpleAtod(text, &real)) throw PlanError(place, "this is not a number");
  return {.place = place, .constant = real};
}

Syntax parseExpression(Tokens& tokens) { return parseAbove(tokens, 0); }

Syntax parseCondition(Tokens& tokens) { return parseAbove(tokens, kNot); }

Syntax parseExpression(const Text& text) {
  Tokens tokens(text);
  Syntax syntax = parseExpression(tokens);
  if (!tokens.at(Token::Kind::End)) tokens.failExpecting("an operator or the end of the expression");
  return syntax;
}

std::string parseName(Tokens& tokens) {
  std::string name;
  while (true) {
    name += tokens.at("{") ? std::string(tokens.takeBracketed('}')) : tokens.takeWord("a column name");
    if (tokens.at("[")) {
      std::string subscript(tokens.takeBracketed(']'));
      std::erase_if(subscript, absl::ascii_isspace);
      name += "[" + subscript + "]";
    }
    if (!tokens.at(".") && !tokens.at(":")) return name;
    name += tokens.spelling(tokens.take());
  }
}

Syntax applied(Syntax::Kind kind, std::string name, Place place, std::vector<Syntax> arguments) {
  Syntax syntax{.kind = kind, .place = std::move(place), .name = std::move(name), .arguments = std::move(arguments)};
  for (const Syntax& argument : syntax.arguments) {
    syntax.depth = std::max(syntax.depth, argument.depth + 1);
    syntax.terms += argument.terms;
  }
  if (syntax.depth > kDeepestExpression || syntax.terms > kMostExpressionTerms) {
    throw PlanError(syntax.place, fmt::format("an expression may have at most {} terms, and chain at most {} operators",
                                              kMostExpressionTerms, kDeepestExpression));
  }
  return syntax;
}

Syntax binary(std::string name, Place place, Syntax left, Syntax right) {
  std::vector<Syntax> operands;
  operands.reserve(2);
  operands.push_back(std::move(left));
  operands.push_back(std::move(right));
  return applied(Syntax::Kind::Operator, std::move(name), std::move(place), std::move(operands));
}

int precedenceOf(std::string_view binaryOperator) {
  return std::ranges::find(kBinaryOperators, binaryOperator, &BinaryOperator::name)->precedence;
}

}  // namespace nostos
