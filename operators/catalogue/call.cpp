#include "nostos/call.h"

#include <fmt/format.h>

#include <algorithm>

#include "nostos/text.h"
#include "operators/catalogue/bound_arguments.h"
#include "operators/expressions/expression.h"

namespace nostos {
namespace {

template <class Test>
std::vector<std::size_t> columnsWhere(const Schema& schema, Test test) {
  std::vector<std::size_t> found;
  for (std::size_t i = 0; i < schema.size(); ++i) {
    if (test(schema[i])) found.push_back(i);
  }
  return found;
}

/// A dot may also be part of a name, as in a nested member. The nearest stream's name wins over those further up.
std::vector<std::size_t> columnsNamed(const Schema& schema, std::string_view name) {
  auto found = columnsWhere(schema, [&](const Field& field) { return sameName(field.name, name); });
  // Of one source's columns that differ only in case, the one that is spelt so is meant.
  const auto isSibling = [&](std::size_t column) { return schema[column].qualifiers == schema[found[0]].qualifiers; };
  if (found.size() > 1 && std::ranges::all_of(found, isSibling)) {
    auto exact = columnsWhere(schema, [&](const Field& field) { return field.name == name; });
    if (exact.size() == 1) return exact;
  }
  for (std::size_t dot = name.find('.'); found.empty() && dot != std::string_view::npos;
       dot = name.find('.', dot + 1)) {
    const auto isQualifier = [&](const std::string& qualifier) { return sameName(qualifier, name.substr(0, dot)); };
    const auto fits = [&](const Field& field) {
      return sameName(field.name, name.substr(dot + 1)) && std::ranges::any_of(field.qualifiers, isQualifier);
    };
    found =
        columnsWhere(schema, [&](const Field& field) { return fits(field) && isQualifier(field.qualifiers.back()); });
    if (found.empty()) found = columnsWhere(schema, fits);
  }
  return found;
}

}  // namespace

std::size_t findColumn(const Schema& schema, std::string_view name, const Place& place) {
  const std::vector<std::size_t> found = columnsNamed(schema, name);
  if (found.size() == 1) return found[0];
  const std::vector<std::string> headers = columnHeaders(schema);
  if (found.empty()) throw PlanError(place, unknownName("column", name, headers));
  const std::string& first = headers[found[0]];
  const std::string& second = headers[found[1]];
  throw PlanError(place, sameName(first, second)
                             ? fmt::format("several columns are called '{}'; tell them apart with RENAME", name)
                             : fmt::format("'{}' is ambiguous; write {} or {}", name, first, second));
}

std::size_t findColumn(const Schema& schema, const Literal& name) {
  std::string_view text = name.asString();
  if (text.starts_with('{') && text.ends_with('}')) text = text.substr(1, text.size() - 2);
  const std::size_t column = findColumn(schema, text, name.text.placeAt(0));
  name.means(expressionIdentity(*columnExpression(column, schema[column].type)));
  return column;
}

const Literal* Call::find(std::string_view name) const {
  const auto found = std::ranges::find_if(arguments, [&](const Argument& given) { return sameName(given.name, name); });
  return found == arguments.end() ? nullptr : &found->value;
}

const Literal& Call::get(std::string_view name) const {
  const Literal* value = find(name);
  if (value == nullptr) fail(fmt::format("{} needs the parameter '{}'", kind, name));
  return *value;
}

bool Call::flag(std::string_view name, bool fallback) const {
  const Literal* value = find(name);
  if (value == nullptr) return fallback;
  const bool flag = value->asBoolean();
  if (flag == fallback) value->means("");
  return flag;
}

std::int64_t Call::positiveInteger(std::string_view name) const {
  const std::int64_t value = get(name).asInteger();
  if (value <= 0) get(name).fail(fmt::format("'{}' must be at least 1", name));
  return value;
}

Duration Call::duration(std::string_view name) const {
  const Literal* value = find(name);
  const Duration length = value != nullptr ? value->asDuration(input().unit) : 0;
  if (length < 0) value->fail(fmt::format("'{}' must not be negative", name));
  if (value != nullptr && length == 0) value->means("");
  return length;
}

Duration Call::positiveDuration(std::string_view name) const {
  const Duration length = get(name).asDuration(input().unit);
  if (length <= 0) get(name).fail(fmt::format("'{}' must be longer than zero", name));
  return length;
}

std::vector<std::size_t> Call::columns(std::string_view name, std::size_t inputIndex) const {
  std::vector<std::size_t> positions;
  if (const Literal* list = find(name)) {
    for (const Literal& item : list->asList()) positions.push_back(findColumn(input(inputIndex).schema, item));
  }
  return positions;
}

ExpressionPtr Call::expression(const Literal& text, const Schema& schema) const {
  if (text.kind == Literal::Kind::List || text.kind == Literal::Kind::Map)
    text.fail("expected an expression in quotes");
  ExpressionPtr compiled = text.syntax ? compileExpression(*text.syntax, schema, input().unit, catalogue)
                                       : compileExpression(text.text, schema, input().unit, catalogue);
  text.means(expressionIdentity(*compiled));
  return compiled;
}

ExpressionPtr Call::predicate(const Literal& text, const Schema& schema) const {
  ExpressionPtr compiled = expression(text, schema);
  if (compiled->type != Type::Boolean) {
    throw PlanError(text.text.placeAt(0),
                    fmt::format("a predicate must be true or false, but this is a {}", typeName(compiled->type)));
  }
  return compiled;
}

PlanNode Call::node() const {
  PlanNode node;
  node.kind = kind;
  node.place = place;
  node.label = find("name") != nullptr ? get("name").asString() : statementName;
  node.inputs = inputs;
  std::vector<std::string> parameters;
  for (const Argument& argument : arguments) {
    if (!sameName(argument.name, "name")) {
      parameters.push_back(fmt::format("{}={}", argument.name, argument.value.toString()));
    }
  }
  node.detail = fmt::format("{}", fmt::join(parameters, ", "));
  // The same parameters mean something else over other column names or another unit.
  for (const Stream& stream : inputs) {
    node.identity += fmt::format("{}({})", stream.info.unit, fmt::join(columnHeaders(stream.info.schema), ","));
  }
  node.arguments = std::make_shared<const BoundArguments>(BoundArguments{arguments, node.identity});
  if (!inputs.empty()) node.outputs = {input()};
  return node;
}

void Call::fail(const std::string& cause) const { throw PlanError(place, cause); }

}  // namespace nostos
