// One SELECT: its list of outputs, and the order of its clauses.
#include <fmt/format.h>

#include <algorithm>

#include "nostos/text.h"
#include "plans/sql/shorthands.h"
#include "plans/sql/skewed_times.h"
#include "plans/sql/sql_tokens.h"
#include "plans/sql/translation.h"

namespace nostos::sql {
namespace {

std::vector<const SqlColumn*> starColumns(const SelectItem& star, const Columns& columns) {
  const Syntax& table = star.expression;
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
  for (const Name& name : star.excluded) {
    if (std::erase_if(found, [&](const SqlColumn* column) { return sameName(column->name, name.text); }) == 0)
      failUnknownColumn(columns, nameAt(name.place, name.text));
    if (found.empty()) throw PlanError(name.place, "EXCLUDE leaves no column");
  }
  return found;
}

std::vector<Computed> outputsOf(const Translation& translation, const Select& select, const Columns& columns) {
  std::vector<Computed> outputs;
  // The table of each output that takes its name from a column.
  std::vector<std::string> tables;
  for (const SelectItem& item : select.items) {
    const Syntax& written = item.expression;
    if (item.isStar) {
      for (const SqlColumn* column : starColumns(item, columns)) {
        outputs.push_back({nameAt(written.place, column->field), column->name});
        tables.push_back(column->table);
      }
    } else {
      Syntax value =
          translation.resolveWithAliases(written, std::span(select.items).first(&item - select.items.data()), columns);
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

class SelectTranslator {
 public:
  SelectTranslator(Translation& translation, const Select& select, FieldNames& fields, Rows rows)
      : translation_(translation),
        steps_(translation.steps),
        select_(select),
        fields_(fields),
        rows_(std::move(rows)) {}

  Relation run(std::span<const Syntax> wanted) {
    addGroupWindow();
    outputs_ = outputsOf(translation_, select_, rows_.columns);
    resolveOrder();
    if (select_.qualify) qualify_ = resolved(*select_.qualify);

    std::optional<Syntax> having;
    if (isGrouped(select_)) translateGroups(translation_, select_, fields_, rows_, outputs_, having, laterValues());
    if (!rows_.laterBounds.empty()) rows_.stream = withBounds(steps_, rows_, rows_.laterBounds, select_.place);
    if (having) {
      Syntax condition = withScalarSubqueries(translation_, select_, *having, fields_, rows_);
      rows_.stream = steps_.filter(rows_.stream, {std::move(condition)});
    }
    std::vector<Syntax*> values = laterValues();
    for (Computed& output : outputs_) values.push_back(&output.expression);
    fillGaps(translation_, select_, fields_, rows_, values);
    for (Syntax* value : values) *value = withScalarSubqueries(translation_, select_, *value, fields_, rows_);
    for (Syntax* value : values) *value = isGrouped(select_) ? *value : orderedByStarts(*value, select_, rows_.columns);
    if (!select_.overs.empty()) translateOvers(translation_, select_, fields_, rows_, values, filtersOfRanks(wanted));
    if (qualify_) rows_.stream = steps_.filter(rows_.stream, {*qualify_});

    if (!order_.empty() || select_.limit || select_.offset) return {ordered()};
    const Stream selected = steps_.map(rows_.stream, outputs_, false);
    return {select_.isDistinct ? distinctRows(translation_, selected, select_.place) : selected, rows_.hops};
  }

 private:
  Syntax resolved(const Syntax& written) const {
    return translation_.resolveWithAliases(written, select_.items, rows_.columns);
  }

  void addGroupWindow() {
    std::optional<TableWindow> window = select_.groupWindow;
    if (!window) return;
    window->time = startInPlaceOf(translation_.resolve(window->time, rows_.columns), rows_.columns);
    for (const Syntax& key : select_.groupBy) window->partition.push_back(resolved(key));
    rows_.stream = withTableWindow(steps_, fields_, rows_, *window, rows_.columns);
    rows_.hops.reset();
  }

  /// An item is an output's position or name, or else an expression.
  void resolveOrder() {
    if (select_.ordersByAll) {
      for (const Computed& output : outputs_)
        order_.push_back({output.expression, select_.orderBy[0].descending, select_.orderBy[0].nullsFirst});
      return;
    }
    order_ = select_.orderBy;
    for (OrderItem& item : order_) {
      Syntax& value = item.value;
      auto output = std::ranges::find_if(
          outputs_, [&](const Computed& each) { return isName(value) && sameName(each.name, value.name); });
      if (const auto* position = std::get_if<std::int64_t>(&value.constant);
          position != nullptr && value.kind == Syntax::Kind::Constant) {
        if (*position < 1 || *position > std::ssize(outputs_)) {
          throw PlanError(value.place, fmt::format("a position in ORDER BY must be from 1 to {}", outputs_.size()));
        }
        output = outputs_.begin() + (*position - 1);
      }
      value = output != outputs_.end() ? repeated(output->expression, steps_.builder()) : resolved(value);
    }
  }

  std::vector<Syntax*> laterValues() {
    std::vector<Syntax*> values;
    if (qualify_) values.push_back(&*qualify_);
    for (OrderItem& item : order_) values.push_back(&item.value);
    return values;
  }

  /// The terms of QUALIFY, and those of the reader's WHERE with our outputs in place of their names.
  std::vector<Syntax> filtersOfRanks(std::span<const Syntax> wanted) const {
    std::vector<Syntax> terms = qualify_ ? conjunctsOf(*qualify_) : std::vector<Syntax>();
    if (select_.limit || select_.offset) return terms;
    for (Syntax term : wanted) {
      for (Syntax& side : term.arguments) {
        const std::string name = side.name.substr(side.name.rfind('.') + 1);
        const auto output =
            std::ranges::find_if(outputs_, [&](const Computed& each) { return sameName(each.name, name); });
        const bool isOutput = isName(side) && output != outputs_.end();
        if (isOutput || isOver(side)) side = isOutput ? output->expression : Syntax{};
      }
      terms.push_back(std::move(term));
    }
    return terms;
  }

  /// Makes the outputs columns, drops repeated rows, and lets the order read those columns.
  Stream distinctOutputs(const Stream& rows) {
    std::vector<Computed> columns = outputs_;
    for (std::size_t i = 0; i < columns.size(); ++i) {
      columns[i].name = fields_.claim(outputs_[i].name);
      outputs_[i].expression = nameAt(select_.place, columns[i].name);
    }
    for (OrderItem& item : order_) {
      const auto same =
          std::ranges::find_if(columns, [&](const Computed& each) { return sameSyntax(each.expression, item.value); });
      if (same == columns.end())
        throw PlanError(item.value.place, "with DISTINCT, ORDER BY takes only what is selected");
      item.value = nameAt(item.value.place, same->name);
    }
    return distinctRows(translation_, steps_.map(rows, columns, false), select_.place);
  }

  Stream ordered() {
    const Place place = order_.empty() ? select_.place : select_.orderBy[0].value.place;
    if (select_.isDistinct) rows_.stream = distinctOutputs(rows_.stream);
    Stream rows = cutIntoHops(steps_, rows_);
    if (!order_.empty()) {
      qualify_.reset();
      rows = steps_.withColumnsFor(rows, laterValues(), fields_);
      const Literal order = orderLiteral(order_, place);
      const auto countOf = [](const std::optional<Literal>& count) {
        return count ? std::min(count->asInteger(), kMaxTime / 2) : 0;
      };
      const std::int64_t needed = countOf(select_.limit) + countOf(select_.offset);
      // Beyond that a sort is better, since it can wait on disk.
      constexpr std::int64_t kFewRows = 100'000;
      const bool keepsFew = select_.limit && needed > 0 && needed <= kFewRows &&
                            (order_[0].descending || !timeOf(rows, order_[0].value.name));
      rows = keepsFew
                 ? steps_.apply("TOPROWS", place,
                                {{"count", numberLiteral(std::to_string(needed), place)}, {"order_by", order}}, {rows})
                 : steps_.apply("SORT", place, {{"by", order}}, {rows});
    }
    Parameters counts;
    if (select_.limit) counts.emplace_back("count", *select_.limit);
    if (select_.offset) counts.emplace_back("offset", *select_.offset);
    if (!counts.empty()) rows = steps_.apply("LIMIT", place, std::move(counts), {rows});
    return steps_.map(rows, outputs_, false);
  }

  Translation& translation_;
  const Steps& steps_;
  const Select& select_;
  FieldNames& fields_;
  Rows rows_;
  std::vector<Computed> outputs_;
  std::vector<OrderItem> order_;
  std::optional<Syntax> qualify_;
};

}  // namespace

Syntax Translation::resolve(const Syntax& syntax, std::span<const SqlColumn> columns,
                            std::span<const SqlColumn> outer) const {
  const Syntax resolved = replaceParts(syntax, [&](const Syntax& part) -> std::optional<Syntax> {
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
  return placedByStarts(resolved, columns, outer);
}

Syntax Translation::resolveWithAliases(const Syntax& syntax, std::span<const SelectItem> items,
                                       std::span<const SqlColumn> columns, std::span<const SqlColumn> outer) const {
  const Syntax resolved = replaceParts(syntax, [&](const Syntax& part) -> std::optional<Syntax> {
    if (!isName(part)) return std::nullopt;
    const auto item =
        std::ranges::find_if(items, [&](const SelectItem& each) { return sameName(each.alias, part.name); });
    if (item == items.end() || columnNamed(columns, part) != nullptr || columnNamed(outer, part) != nullptr)
      return resolve(part, columns, outer);
    if (++aliasDepth > kDeepestNesting)
      throw PlanError(part.place, fmt::format("aliases are nested more than {} deep", kDeepestNesting));
    Syntax value = resolveWithAliases(repeated(item->expression, steps.builder()), items.first(item - items.begin()),
                                      columns, outer);
    --aliasDepth;
    return value;
  });
  return placedByStarts(resolved, columns, outer);
}

Relation translateSelect(Translation& translation, const Select& select, FieldNames& fields, Rows rows,
                         std::span<const Syntax> wanted) {
  return SelectTranslator(translation, select, fields, std::move(rows)).run(wanted);
}

}  // namespace nostos::sql
