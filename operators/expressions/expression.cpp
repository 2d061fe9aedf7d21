#include "operators/expressions/expression.h"

#include <absl/container/flat_hash_set.h>
#include <absl/strings/ascii.h>
#include <fmt/format.h>

#include <algorithm>

#include "nostos/evaluator.h"
#include "operators/expressions/kernel.h"
#include "operators/expressions/syntax.h"
#include "operators/text/time_text.h"

namespace nostos {
namespace {

void collectConjuncts(const ExpressionPtr& predicate, std::vector<ExpressionPtr>& terms) {
  if (predicate->function != "and") return terms.push_back(predicate);
  for (const ExpressionPtr& side : predicate->arguments) collectConjuncts(side, terms);
}

/// Balanced, so that merging many filters does not make a deep tree.
ExpressionPtr balancedConjunction(std::span<const ExpressionPtr> terms) {
  if (terms.size() == 1) return terms[0];
  const std::size_t half = (terms.size() + 1) / 2;
  return bindOperator({.name = "and",
                       .arguments = {balancedConjunction(terms.first(half)), balancedConjunction(terms.subspan(half))},
                       .places = {{}, {}}});
}

void collectColumns(const Expression& expression, absl::flat_hash_set<std::size_t>& seen,
                    std::vector<std::size_t>& columns) {
  if (expression.kind == Expression::Kind::Column && seen.insert(expression.column).second) {
    columns.push_back(expression.column);
  }
  for (const ExpressionPtr& argument : expression.arguments) collectColumns(*argument, seen, columns);
}

/// Returns the same pointer if no argument changes.
template <class Change>
ExpressionPtr withArguments(const ExpressionPtr& expression, const Change& change) {
  std::vector<ExpressionPtr> arguments;
  arguments.reserve(expression->arguments.size());
  for (const ExpressionPtr& argument : expression->arguments) arguments.push_back(change(argument));
  if (arguments == expression->arguments) return expression;
  auto changed = std::make_shared<Expression>(*expression);
  changed->arguments = std::move(arguments);
  return changed;
}

std::string constantText(const Value& value) {
  if (const auto* flag = std::get_if<bool>(&value)) return *flag ? "true" : "false";
  if (const auto* whole = std::get_if<std::int64_t>(&value)) return std::to_string(*whole);
  if (const auto* real = std::get_if<double>(&value)) return fmt::format("{}", *real);
  if (const auto* time = std::get_if<Timestamp>(&value)) return "'" + isoTimeText(time->nanoseconds) + "'";
  const auto* text = std::get_if<std::string>(&value);
  return text != nullptr ? Literal{.text = Text(*text, {})}.toString() : "null";
}

std::string quotedName(const std::string& name) {
  const bool plain = !name.empty() && !absl::ascii_isdigit(name[0]) &&
                     std::ranges::all_of(name, [](char each) { return isWordCharacter(each) || each == '.'; });
  return plain ? name : "{" + name + "}";
}

/// Brackets an operator that binds less tightly than `lowest`.
void write(const Expression& expression, const std::vector<std::string>& names, int lowest, std::string& out) {
  constexpr int kPrefix = 100;
  if (expression.kind != Expression::Kind::Call) {
    const bool isColumn = expression.kind == Expression::Kind::Column;
    out += isColumn ? quotedName(names[expression.column]) : constantText(expression.constant);
    return;
  }
  const std::vector<ExpressionPtr>& arguments = expression.arguments;
  if (expression.kernel->notation == Kernel::Notation::Hidden) return write(*arguments[0], names, lowest, out);
  if (expression.kernel->notation == Kernel::Notation::Function) {
    out += expression.kernel->name + "(";
    for (std::size_t i = 0; i < arguments.size(); ++i) write(*arguments[i], names, 0, out += i > 0 ? ", " : "");
    out += ')';
    return;
  }
  if (arguments.size() == 1) return write(*arguments[0], names, kPrefix, out += expression.function == "-" ? '-' : '!');
  const int precedence = precedenceOf(expression.function);
  const bool groupsRight = expression.function == "^";
  if (precedence < lowest) out += '(';
  write(*arguments[0], names, precedence + (groupsRight ? 1 : 0), out);
  out += " " + absl::AsciiStrToUpper(expression.function) + " ";
  write(*arguments[1], names, precedence + (groupsRight || expression.function == "and" ? 0 : 1), out);
  if (precedence < lowest) out += ')';
}

void writeIdentity(const Expression& expression, std::string& out) {
  out += static_cast<char>('A' + static_cast<int>(expression.type));
  if (expression.kind == Expression::Kind::Constant) {
    out += constantText(expression.constant);
  } else if (expression.kind == Expression::Kind::Column) {
    out += "#" + std::to_string(expression.column);
  } else {
    out += fmt::format("{}@{}(", expression.function, expression.kernel->unit);
    for (const ExpressionPtr& argument : expression.arguments) writeIdentity(*argument, out);
    out += ')';
  }
  out += ' ';
}

}  // namespace

Type typeOf(const Expression& expression) { return expression.type; }

ExpressionPtr constantExpression(Value value, Type type) {
  return std::make_shared<const Expression>(Expression{.type = type, .constant = std::move(value)});
}

ExpressionPtr columnExpression(std::size_t column, Type type) {
  return std::make_shared<const Expression>(
      Expression{.kind = Expression::Kind::Column, .type = type, .column = column});
}

ExpressionPtr columnOf(const Schema& schema, std::size_t column) {
  return std::make_shared<const Expression>(Expression{
      .kind = Expression::Kind::Column, .type = schema[column].type, .column = column, .unit = schema[column].unit});
}

std::vector<ExpressionPtr> conjunctsOf(const ExpressionPtr& predicate) {
  std::vector<ExpressionPtr> terms;
  collectConjuncts(predicate, terms);
  return terms;
}

ExpressionPtr conjunctionOf(const std::vector<ExpressionPtr>& terms) {
  return terms.empty() ? constantExpression(true, Type::Boolean) : balancedConjunction(terms);
}

std::vector<std::size_t> columnsOf(const Expression& expression) {
  absl::flat_hash_set<std::size_t> seen;
  std::vector<std::size_t> columns;
  collectColumns(expression, seen, columns);
  return columns;
}

ExpressionPtr substituteColumns(const ExpressionPtr& expression,
                                const std::function<ExpressionPtr(const Expression& column)>& replacement) {
  if (expression->kind == Expression::Kind::Column) return replacement(*expression);
  return withArguments(expression, [&](const ExpressionPtr& part) { return substituteColumns(part, replacement); });
}

ExpressionPtr foldConstants(const ExpressionPtr& expression) {
  if (expression->kind != Expression::Kind::Call) return expression;
  ExpressionPtr folded = withArguments(expression, foldConstants);
  const auto isConstant = [](const ExpressionPtr& part) { return part->kind == Expression::Kind::Constant; };
  if (!std::ranges::all_of(folded->arguments, isConstant)) return folded;
  Evaluator evaluator(folded);
  Value value = evaluator.evaluate({}, 1).value(0);
  // A failure stays in the plan, so that it is counted with and without the optimizer.
  return evaluator.takeFailures() > 0 ? folded : constantExpression(std::move(value), folded->type);
}

std::string expressionText(const Expression& expression, const Schema& schema) {
  return expressionText(expression, columnHeaders(schema));
}

std::string expressionText(const Expression& expression, const std::vector<std::string>& headers) {
  std::string text;
  write(expression, headers, 0, text);
  return text;
}

std::string expressionIdentity(const Expression& expression) {
  std::string identity;
  writeIdentity(expression, identity);
  return identity;
}

}  // namespace nostos
