#include "plans/sql/columns.h"

#include <fmt/format.h>

#include "nostos/text.h"
#include "plans/sql/shorthands.h"

namespace nostos::sql {
namespace {

bool isQualifiedName(std::string_view name, const SqlColumn& column) {
  const std::size_t dot = column.table.size();
  return name.size() > dot && name[dot] == '.' && sameName(name.substr(0, dot), column.table) &&
         sameName(name.substr(dot + 1), column.name);
}

std::string qualifiedName(const SqlColumn& column) {
  return column.table.empty() ? column.name : column.table + "." + column.name;
}

}  // namespace

const SqlColumn* columnNamed(std::span<const SqlColumn> columns, const Syntax& name) {
  std::vector<const SqlColumn*> found;
  for (const SqlColumn& column : columns) {
    const bool isBareName = column.role != SqlColumn::Role::Repeated && sameName(name.name, column.name);
    if (!isBareName && !isQualifiedName(name.name, column)) continue;
    if (column.role == SqlColumn::Role::Bound) return &column;
    found.push_back(&column);
  }
  // Of one table's columns that differ only in case, the one that is spelt so is meant.
  const auto isExact = [&](const SqlColumn* column) { return name.name.ends_with(column->name); };
  const auto isSibling = [&](const SqlColumn* column) { return column->table == found[0]->table; };
  if (std::ranges::all_of(found, isSibling) && std::ranges::count_if(found, isExact) == 1)
    return *std::ranges::find_if(found, isExact);
  if (found.size() < 2) return found.empty() ? nullptr : found[0];
  const std::string first = qualifiedName(*found[0]);
  const std::string second = qualifiedName(*found[1]);
  throw PlanError(name.place, sameName(first, second)
                                  ? fmt::format("several columns are called '{}'; tell them apart with AS", name.name)
                                  : fmt::format("'{}' is ambiguous; write {} or {}", name.name, first, second));
}

void failUnknownColumn(std::span<const SqlColumn> columns, const Syntax& name) {
  if (mentionsBounds(name)) {
    throw PlanError(name.place,
                    fmt::format("{} needs a window with SLIDE, or a SESSION, in this SELECT's FROM", name.name));
  }
  const bool isQualified = name.name.find('.') != std::string::npos;
  std::vector<std::string> valid;
  for (const SqlColumn& column : columns) {
    valid.push_back(isQualified && column.name.find('.') == std::string::npos ? qualifiedName(column) : column.name);
  }
  const bool wasQuoted = name.constant == Value(true);
  throw PlanError(name.place,
                  unknownName("column", name.name, valid) + (wasQuoted ? " (text takes single quotes)" : ""));
}

bool mentionsBounds(const Syntax& syntax) {
  return anyPart(syntax, [](const Syntax& part) {
    const std::string_view last = std::string_view(part.name).substr(part.name.rfind('.') + 1);
    return part.kind == Syntax::Kind::Name && (sameName(last, kWindowStart) || sameName(last, kWindowEnd));
  });
}

bool mentionsAny(const Syntax& resolved, std::span<const SqlColumn> columns) {
  return anyPart(resolved, [&](const Syntax& part) {
    return part.kind == Syntax::Kind::Name && std::ranges::find(columns, part.name, &SqlColumn::field) != columns.end();
  });
}

std::string FieldNames::claim(const std::string& name, const std::string& table) {
  std::string field = table.empty() || !taken_.contains(lowerCase(name)) ? name : table + "." + name;
  // A brace would end a quoted name, and COUNT reads a star as all rows.
  if (field.empty() || field == "*" || field.find('}') != std::string::npos) field = "column";
  const auto [entry, isNew] = taken_.emplace(lowerCase(field), 1);
  if (isNew) return field;
  std::string numbered;
  do {
    numbered = fmt::format("{}_{}", field, ++entry->second);
  } while (!taken_.emplace(lowerCase(numbered), 1).second);
  return numbered;
}

}  // namespace nostos::sql
