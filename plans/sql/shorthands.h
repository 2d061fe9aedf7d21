// Builds, searches and rewrites SQL's expressions.
#pragma once

#include <algorithm>
#include <span>

#include "plans/script/script_builder.h"
#include "plans/sql/query.h"

namespace nostos::sql {

/// The title of the `eif` that a CASE becomes.
inline constexpr std::string_view kChoice = "a choice such as CASE";

template <class... Arguments>
Syntax functionCall(std::string_view name, const Place& place, Arguments... arguments) {
  std::vector<Syntax> all;
  (all.push_back(std::move(arguments)), ...);
  return applied(Syntax::Kind::Function, std::string(name), place, std::move(all));
}
inline Syntax constantAt(const Place& place, Value value) { return {.place = place, .constant = std::move(value)}; }
inline Syntax intervalAt(const Place& place, Duration length) {
  return {.kind = Syntax::Kind::Interval, .place = place, .constant = length};
}
inline Syntax nameAt(const Place& place, std::string name) {
  return {.kind = Syntax::Kind::Name, .place = place, .name = std::move(name)};
}
Syntax prefixed(std::string name, const Place& place, Syntax operand);

/// Joins the terms with "and" or "or" in a tree of the least depth. There must be at least one.
Syntax joinedBy(const std::string& connective, std::span<Syntax> terms);
/// The terms of nested ANDs, from left to right.
std::vector<Syntax> conjunctsOf(Syntax condition);
/// Whether the test holds for the expression or any part of it.
template <class Test>
bool anyPart(const Syntax& syntax, const Test& test) {
  if (test(syntax)) return true;
  return std::ranges::any_of(syntax.arguments, [&](const Syntax& part) { return anyPart(part, test); });
}

/// Puts `replacement(part)` in the place of each outermost part for which it gives one.
Syntax replaceParts(const Syntax& syntax, const std::function<std::optional<Syntax>(const Syntax&)>& replacement);
inline std::vector<Syntax*> pointersTo(std::vector<Syntax>& values) {
  std::vector<Syntax*> pointers;
  pointers.reserve(values.size());
  for (Syntax& value : values) pointers.push_back(&value);
  return pointers;
}
/// Places apart.
bool sameSyntax(const Syntax& a, const Syntax& b);

/// A copy that counts against the script's limit.
Syntax repeated(const Syntax& syntax, ScriptBuilder& builder);

/// An operator of two operands, either of which may be an interval of months.
Syntax operation(std::string name, const Place& place, Syntax left, Syntax right);
std::optional<TableWindow::Kind> tableWindowNamed(std::string_view name);

}  // namespace nostos::sql
