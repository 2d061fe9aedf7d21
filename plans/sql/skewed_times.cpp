#include "plans/sql/skewed_times.h"

#include <algorithm>

#include "nostos/text.h"
#include "plans/sql/shorthands.h"

namespace nostos::sql {
namespace {

bool isSkewedTime(const Field& field) { return field.isEventTime && field.mayBeSkewed; }

bool hasStart(const SqlColumn& column) { return !column.start.empty(); }

Syntax withStarts(const Syntax& syntax, std::span<const SqlColumn> columns) {
  return replaceParts(syntax, [&](const Syntax& part) {
    return isName(part) ? std::optional(startInPlaceOf(part, columns)) : std::nullopt;
  });
}

bool comparesTables(const Syntax& part, std::span<const SqlColumn> columns) {
  if (part.kind != Syntax::Kind::Operator || !(part.name.starts_with('<') || part.name.starts_with('>')) ||
      part.name == "<>")
    return false;
  const std::string* table = nullptr;
  return anyPart(part, [&](const Syntax& each) {
    const auto column = isName(each) ? std::ranges::find(columns, each.name, &SqlColumn::field) : columns.end();
    if (column == columns.end()) return false;
    if (table == nullptr) table = &column->table;
    return *table != column->table;
  });
}

}  // namespace

Stream withStartField(const Steps& steps, FieldNames& fields, const Stream& rows, Columns& columns,
                      const Place& place) {
  const Schema& schema = rows.info.schema;
  // A window may have moved the starts.
  if (std::ranges::none_of(schema, isSkewedTime) || rows.info.ends.order == EndShape::Order::Tumbling) return rows;
  const std::string start = fields.claim("start");
  for (std::size_t i = 0; i < schema.size(); ++i) {
    if (isSkewedTime(schema[i])) columns[i].start = start;
  }
  const Stream stamped = withBounds(steps, {rows}, {start, fields.claim("end")}, place);
  std::vector<Computed> kept = columnsOf(stamped, place);
  kept.pop_back();
  return steps.map(stamped, kept, false);
}

Syntax startInPlaceOf(const Syntax& time, std::span<const SqlColumn> columns) {
  const auto column = isName(time) ? std::ranges::find(columns, time.name, &SqlColumn::field) : columns.end();
  return column != columns.end() && hasStart(*column) ? nameAt(time.place, column->start) : time;
}

Syntax placedByStarts(const Syntax& syntax, std::span<const SqlColumn> columns, std::span<const SqlColumn> outer) {
  if (std::ranges::none_of(columns, hasStart) && std::ranges::none_of(outer, hasStart)) return syntax;
  Columns all(columns.begin(), columns.end());
  all.insert(all.end(), outer.begin(), outer.end());
  return replaceParts(syntax, [&](const Syntax& part) {
    const bool isBucket =
        part.kind == Syntax::Kind::Function && (sameName(part.name, "timeBucket") || sameName(part.name, "startOf"));
    return isBucket || comparesTables(part, all) ? std::optional(withStarts(part, all)) : std::nullopt;
  });
}

Syntax orderedByStarts(const Syntax& syntax, const Select& select, std::span<const SqlColumn> columns) {
  return replaceParts(syntax, [&](const Syntax& part) -> std::optional<Syntax> {
    if (part.kind != Syntax::Kind::Over) return std::nullopt;
    Syntax call = part;
    for (Syntax& key : std::span(call.arguments).last(select.overs[std::get<std::int64_t>(part.constant)].order.size()))
      key = startInPlaceOf(key, columns);
    return call;
  });
}

bool namesSkewedTime(const Syntax& written, const Stream& rows) {
  return isName(written) && std::ranges::any_of(rows.info.schema, [&](const Field& field) {
           return isSkewedTime(field) && sameName(field.name, written.name);
         });
}

}  // namespace nostos::sql
