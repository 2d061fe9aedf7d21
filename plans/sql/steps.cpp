#include "plans/sql/steps.h"

#include "plans/sql/expression_literal.h"
#include "plans/sql/shorthands.h"
#include "plans/sql/sql_tokens.h"

namespace nostos::sql {

Stream Steps::call(std::string kind, const Place& place, std::vector<Argument> arguments,
                   std::vector<Stream> inputs) const {
  return builder_.bind(
      {builder_.catalogue(), std::move(kind), place, statement_, std::move(arguments), std::move(inputs)}, 0);
}

Stream Steps::apply(std::string kind, const Place& place, Parameters parameters, std::vector<Stream> inputs) const {
  std::vector<Argument> arguments;
  arguments.reserve(parameters.size());
  for (auto& [name, value] : parameters) arguments.push_back({std::move(name), place, std::move(value)});
  return call(std::move(kind), place, std::move(arguments), std::move(inputs));
}

Stream Steps::filter(const Stream& input, std::vector<Syntax> terms) const {
  if (terms.empty()) return input;
  const Literal predicate = predicateLiteral(std::move(terms), input.info.unit);
  return apply("SELECT", predicate.place, {{"predicate", predicate}}, {input});
}

Stream Steps::map(const Stream& input, const std::vector<Computed>& columns, bool keepsInput) const {
  const auto isCopy = [](const Computed& column) {
    return column.expression.kind == Syntax::Kind::Name && column.expression.name == column.name;
  };
  const auto copies = [&](const Computed& column, const Field& field) {
    return isCopy(column) && column.name == field.name;
  };
  if (keepsInput ? columns.empty() : std::ranges::equal(columns, input.info.schema, copies)) return input;
  const Place& place = columns[0].expression.place;
  std::vector<Literal> entries;
  for (const Computed& column : columns) {
    Literal entry = expressionLiteral(column.expression, input.info.unit);
    entries.push_back(isCopy(column) ? entry : listLiteral({entry, textLiteral(column.name, place)}, place));
  }
  Parameters parameters{{"expressions", listLiteral(std::move(entries), place)}};
  if (keepsInput) parameters.emplace_back("keepInput", trueLiteral(place));
  return apply("MAP", place, std::move(parameters), {input});
}

Stream Steps::rename(const Stream& input, const std::vector<std::string>& names, const Place& place) const {
  if (std::ranges::equal(names, input.info.schema, {}, {}, &Field::name)) return input;
  return apply("RENAME", place, {{"aliases", namesLiteral(names, place)}}, {input});
}

Literal namesLiteral(const std::vector<std::string>& names, const Place& place) {
  std::vector<Literal> items;
  items.reserve(names.size());
  for (const std::string& name : names) items.push_back(textLiteral(name, place));
  return listLiteral(std::move(items), place);
}

}  // namespace nostos::sql
