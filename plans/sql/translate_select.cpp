// One SELECT: its list of outputs, and the order of its clauses.
#include <fmt/format.h>

#include "operators/catalogue/names.h"
#include "plans/sql/shorthands.h"
#include "plans/sql/sql_tokens.h"
#include "plans/sql/translation.h"

namespace nostos::sql {
namespace {

std::vector<const SqlColumn*> starColumns(const Syntax& table, const Columns& columns) {
  std::vector<const SqlColumn*> found;
  std::vector<std::string> tables;
  for (const SqlColumn& column : columns) {
    if (tables.empty() || tables.back() != column.table) tables.push_back(column.table);
    const bool isMeant = table.name.empty()
                             ? column.role == SqlColumn::Role::Ordinary
                             : column.role != SqlColumn::Role::Bound && column.role != SqlColumn::Role::Hidden &&
                                   sameName(column.table, table.name);
    if (isMeant) found.push_back(&column);
  }
  if (found.empty()) throw PlanError(table.place, unknownName("table", table.name, tables));
  return found;
}

std::vector<Computed> outputsOf(const Translation& translation, const Select& select, const Columns& columns) {
  std::vector<Computed> outputs;
  // The table of each output that takes its name from a column.
  std::vector<std::string> tables;
  for (const SelectItem& item : select.items) {
    const Syntax& written = item.expression;
    if (item.isStar) {
      for (const SqlColumn* column : starColumns(written, columns)) {
        outputs.push_back({nameAt(written.place, column->field), column->name});
        tables.push_back(column->table);
      }
    } else {
      Syntax value = translation.resolve(written, columns);
      const SqlColumn* column =
          item.alias.empty() && written.kind == Syntax::Kind::Name ? columnNamed(columns, written) : nullptr;
      outputs.push_back({std::move(value), column != nullptr    ? column->name
                                           : item.alias.empty() ? item.text
                                                                : item.alias});
      tables.push_back(column != nullptr ? column->table : "");
    }
    if (outputs.size() > kMostColumns) {
      throw PlanError(written.place, fmt::format("a stream may have at most {} columns", kMostColumns));
    }
  }
  std::map<std::string, std::size_t> uses;
  for (const Computed& output : outputs) ++uses[lowerCase(output.name)];
  for (std::size_t i = 0; i < outputs.size(); ++i) {
    if (uses[lowerCase(outputs[i].name)] > 1 && !tables[i].empty()) outputs[i].name.insert(0, tables[i] + ".");
  }
  return outputs;
}

}  // namespace

Syntax Translation::resolve(const Syntax& syntax, std::span<const SqlColumn> columns,
                            std::span<const SqlColumn> outer) const {
  return replaceParts(syntax, [&](const Syntax& part) -> std::optional<Syntax> {
    if (part.kind != Syntax::Kind::Name) return std::nullopt;
    for (const std::span<const SqlColumn> scope : {columns, outer}) {
      if (const SqlColumn* column = columnNamed(scope, part)) return nameAt(part.place, column->field);
    }
    if (std::ranges::any_of(enclosing, [&](const Columns* around) { return columnNamed(*around, part) != nullptr; })) {
      refuse(part.place, "a column of an outer query here",
             "a subquery may read those of the query directly around it, in its WHERE, if it has no aggregate");
    }
    failUnknownColumn(columns, part);
  });
}

Relation translateSelect(Translation& translation, const Select& select) {
  const Steps& steps = translation.steps;
  FieldNames fields;
  Rows rows = translateFromAndWhere(translation, select, fields);
  std::vector<Computed> outputs = outputsOf(translation, select, rows.columns);
  std::optional<Syntax> having;
  if (isGrouped(select)) translateGroups(translation, select, fields, rows, outputs, having);
  if (!rows.laterBounds.empty()) rows.stream = withBounds(steps, rows, rows.laterBounds, select.place);
  if (having) rows.stream = steps.filter(rows.stream, {*having});
  const Stream selected = steps.map(rows.stream, outputs, false);
  return {select.isDistinct ? steps.apply("DISTINCT", select.place, {}, {selected}) : selected, rows.hops};
}

}  // namespace nostos::sql
