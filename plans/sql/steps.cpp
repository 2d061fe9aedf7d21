#include "plans/sql/steps.h"

#include "operators/expressions/syntax_text.h"
#include "operators/state/column_times.h"
#include "plans/script/odysseus.h"
#include "plans/sql/expression_literal.h"
#include "plans/sql/shorthands.h"
#include "plans/sql/sql_tokens.h"

namespace nostos::sql {

Stream Steps::call(std::string kind, const Place& place, std::vector<Argument> arguments,
                   std::vector<Stream> inputs) const {
  Call call{builder_.catalogue(), std::move(kind), place, statement_, std::move(arguments), std::move(inputs)};
  if (call.kind == "ACCESS") odysseus::respell(call);
  return builder_.bind(std::move(call), 0);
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

Stream Steps::withoutEnds(const Stream& input, const Place& place) const {
  return input.info.ends.endless() ? input : apply("TIMESTAMP", place, {{"clearEnd", trueLiteral(place)}}, {input});
}

Stream Steps::withColumnsFor(const Stream& input, const std::vector<Syntax*>& values, FieldNames& fields) const {
  std::vector<Computed> added;
  for (Syntax* value : values) {
    if (isName(*value)) continue;
    const std::string name = fields.claim("key");
    added.push_back({std::exchange(*value, nameAt(value->place, name)), name});
  }
  return map(input, added, true);
}

Literal columnsLiteral(std::span<const Syntax> columns, const Place& place) {
  std::vector<Literal> items;
  items.reserve(columns.size());
  for (const Syntax& column : columns) items.push_back(textLiteral(column.name, column.place));
  return listLiteral(std::move(items), place);
}

Literal orderLiteral(const std::vector<OrderItem>& order, const Place& place) {
  std::vector<Literal> keys;
  for (const OrderItem& item : order) {
    std::vector<Literal> words{textLiteral(item.value.name, item.value.place)};
    if (item.descending) words.push_back(textLiteral("desc", place));
    if (item.nullsFirst) words.push_back(textLiteral("nulls_first", place));
    keys.push_back(words.size() == 1 ? words[0] : listLiteral(words, place));
  }
  return listLiteral(std::move(keys), place);
}

Literal argumentsLiteral(const std::string& function, std::span<const Syntax> arguments, const Stream& input,
                         const Place& place) {
  std::vector<Literal> values;
  for (const Syntax& argument : arguments) {
    values.push_back(shownApartFromNames(expressionLiteral(argument, input.info.unit), input.info.schema));
  }
  if (values.empty() && function == "COUNT") return textLiteral("*", place);
  return values.size() == 1 ? values[0] : listLiteral(values, place);
}

std::vector<Computed> columnsOf(const Stream& stream, const Place& place) {
  std::vector<Computed> columns;
  columns.reserve(stream.info.schema.size());
  for (const Field& field : stream.info.schema) columns.push_back({nameAt(place, field.name), field.name});
  return columns;
}

std::optional<ColumnTime> timeOf(const Stream& stream, const std::string& field) {
  const Schema& schema = stream.info.schema;
  const auto found = std::ranges::find(schema, field, &Field::name);
  return found == schema.end() ? std::nullopt : nostos::timeOf(stream, found - schema.begin());
}

Literal namesLiteral(const std::vector<std::string>& names, const Place& place) {
  std::vector<Literal> items;
  items.reserve(names.size());
  for (const std::string& name : names) items.push_back(textLiteral(name, place));
  return listLiteral(std::move(items), place);
}

}  // namespace nostos::sql
