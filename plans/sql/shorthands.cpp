#include "plans/sql/shorthands.h"

#include <fmt/format.h>

#include <array>

#include "nostos/text.h"
#include "plans/sql/sql_tokens.h"

namespace nostos::sql {
namespace {

/// In terms. Long text counts as many.
std::size_t sizeOf(const Syntax& syntax) {
  const auto* text = std::get_if<std::string>(&syntax.constant);
  std::size_t size = 1 + (syntax.name.size() + (text != nullptr ? text->size() : 0)) / sizeof(Syntax);
  for (const Syntax& part : syntax.arguments) size += sizeOf(part);
  return size;
}

void collectConjuncts(Syntax condition, std::vector<Syntax>& terms) {
  if (condition.kind != Syntax::Kind::Operator || condition.name != "and") return terms.push_back(std::move(condition));
  for (Syntax& side : condition.arguments) collectConjuncts(std::move(side), terms);
}

}  // namespace

Syntax prefixed(std::string name, const Place& place, Syntax operand) {
  std::vector<Syntax> operands;
  operands.push_back(std::move(operand));
  return applied(Syntax::Kind::Operator, std::move(name), place, std::move(operands));
}

Syntax joinedBy(const std::string& connective, std::span<Syntax> terms) {
  if (terms.size() == 1) return std::move(terms[0]);
  const std::size_t half = (terms.size() + 1) / 2;
  const Place place = terms[half].place;
  return binary(connective, place, joinedBy(connective, terms.first(half)), joinedBy(connective, terms.subspan(half)));
}

std::vector<Syntax> conjunctsOf(Syntax condition) {
  std::vector<Syntax> terms;
  collectConjuncts(std::move(condition), terms);
  return terms;
}

Syntax replaceParts(const Syntax& syntax, const std::function<std::optional<Syntax>(const Syntax&)>& replacement) {
  if (std::optional<Syntax> replaced = replacement(syntax)) return std::move(*replaced);
  std::vector<Syntax> parts;
  parts.reserve(syntax.arguments.size());
  for (const Syntax& part : syntax.arguments) parts.push_back(replaceParts(part, replacement));
  Syntax result = applied(syntax.kind, syntax.name, syntax.place, std::move(parts));
  result.constant = syntax.constant;
  result.title = syntax.title;
  return result;
}

bool sameSyntax(const Syntax& a, const Syntax& b) {
  return a.terms == b.terms && a.kind == b.kind && sameName(a.name, b.name) && a.constant == b.constant &&
         std::ranges::equal(a.arguments, b.arguments, sameSyntax);
}

Syntax repeated(const Syntax& syntax, ScriptBuilder& builder) {
  builder.countTerms(sizeOf(syntax), syntax.place);
  return syntax;
}

Syntax operation(std::string name, const Place& place, Syntax left, Syntax right) {
  if (name == "+" && left.kind == Syntax::Kind::Months) std::swap(left, right);
  if (right.kind != Syntax::Kind::Months || (name != "+" && name != "-")) {
    return binary(std::move(name), place, std::move(left), std::move(right));
  }
  const std::int64_t months = std::get<std::int64_t>(right.constant);
  return functionCall("addMonths", place, std::move(left), constantAt(right.place, name == "-" ? -months : months));
}

std::optional<TableWindow::Kind> tableWindowNamed(std::string_view name) {
  if (sameName(name, "TUMBLE")) return TableWindow::Kind::Tumble;
  if (sameName(name, "HOP")) return TableWindow::Kind::Hop;
  return sameName(name, "SESSION") ? std::optional(TableWindow::Kind::Session) : std::nullopt;
}

}  // namespace nostos::sql
