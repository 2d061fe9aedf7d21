// Subqueries that stand for a value, which become joins with an aggregate.
#include <algorithm>

#include "plans/sql/function_names.h"
#include "plans/sql/sql_tokens.h"
#include "plans/sql/translation.h"

namespace nostos::sql {
namespace {

class ScalarJoiner {
 public:
  ScalarJoiner(Translation& translation, FieldNames& fields, Rows& rows, const Place& place)
      : translation_(translation), steps_(translation.steps), fields_(fields), rows_(rows), place_(place) {}

  Syntax join(const Query& query) {
    if (!query.select) return independent(translateQuery(translation_, query), false);
    const Select& select = *query.select;
    Rows inner = translateFromAndWhere(translation_, select, fields_, rows_.columns);
    if (!inner.correlated.empty()) return correlated(select, std::move(inner));
    const bool isOneRow = isGrouped(select) && select.groupBy.empty() && !select.groupsByAll && !select.groupWindow &&
                          !select.having && !select.qualify && !select.limit && !select.offset;
    return independent(translateSelect(translation_, select, fields_, std::move(inner)), isOneRow);
  }

 private:
  Syntax onlyValueOf(Syntax value) const {
    return functionCall("eif", place_, functionCall("atMostOneRow", place_, aggregateCall("COUNT", place_, {})),
                        aggregateCall("FIRST", place_, {std::move(value)}), constantAt(place_, {}));
  }

  /// Moves the value's aggregates into the grouping. A count is zero, and not null, where a join finds no group.
  Syntax reading(const Syntax& value, Grouping& grouping) const {
    return replaceParts(value, [&](const Syntax& part) -> std::optional<Syntax> {
      if (!isAggregate(part)) return std::nullopt;
      const Syntax result =
          nameAt(place_, grouping.aggregates.emplace_back(Computed{part, fields_.claim("value")}).name);
      return part.name.starts_with("COUNT") ? functionCall("coalesce", place_, result, constantAt(place_, 0)) : result;
    });
  }

  void joinWith(const Relation& values, JoinKind kind, std::vector<Syntax> conditions) {
    rows_.hops = hopsOf(rows_, values);
    rows_.stream = joined(translation_, kind, rows_.stream, values.stream, std::move(conditions), place_);
  }

  Syntax independent(Relation values, bool isOneRow) {
    if (values.stream.info.schema.size() != 1)
      throw PlanError(place_, "a subquery that stands for a value must select one column");
    Syntax value = nameAt(place_, fields_.claim("value"));
    values.stream = steps_.rename(values.stream, {value.name}, place_);
    if (!isOneRow) {
      Grouping grouping;
      value = reading(onlyValueOf(value), grouping);
      values.stream = aggregated(translation_, fields_, values.stream, std::move(grouping), place_);
    }
    // A snapshot without rows has no aggregates.
    joinWith(values, translation_.takesAsEvents(values.stream) && isOneRow ? JoinKind::Inner : JoinKind::Left, {});
    return value;
  }

  Syntax correlated(const Select& select, Rows inner) {
    if (select.items.size() != 1 || select.items[0].isStar)
      throw PlanError(place_, "a subquery that stands for a value must select one column");
    if (!select.groupBy.empty() || select.groupsByAll || select.groupWindow || select.having || select.isDistinct ||
        !select.overs.empty() || select.qualify || select.limit || select.offset) {
      refuse(place_, "a subquery that reads the outer query's columns and has a clause after WHERE",
             "use an aggregate such as arg_max(value, ts), or an ASOF JOIN");
    }
    Syntax value = translation_.resolve(select.items[0].expression, inner.columns, rows_.columns);
    value = withScalarSubqueries(translation_, select, value, fields_, inner);
    if (!anyPart(value, isAggregate)) value = onlyValueOf(std::move(value));
    Grouping grouping;
    value = reading(value, grouping);
    if (!joinByKeys(inner, grouping)) joinByPairs(inner, std::move(grouping));
    return value;
  }

  /// If only equalities tie the two queries, the inner rows are aggregated once for each key.
  bool joinByKeys(const Rows& inner, Grouping grouping) {
    const auto readsOuter = [&](const Computed& each) { return mentionsAny(each.expression, rows_.columns); };
    if (std::ranges::any_of(grouping.aggregates, readsOuter)) return false;
    std::vector<Syntax> equalities;
    for (const Syntax& term : inner.correlated) {
      if (term.kind != Syntax::Kind::Operator || term.name != "=") return false;
      const std::size_t own = mentionsAny(term.arguments[0], rows_.columns) ? 1 : 0;
      if (mentionsAny(term.arguments[own], rows_.columns) || mentionsAny(term.arguments[1 - own], inner.columns))
        return false;
      const std::string key = grouping.keys.emplace_back(Computed{term.arguments[own], fields_.claim("key")}).name;
      equalities.push_back(binary("=", term.place, term.arguments[1 - own], nameAt(term.place, key)));
    }
    joinWith({aggregated(translation_, fields_, inner.stream, std::move(grouping), place_), inner.hops}, JoinKind::Left,
             std::move(equalities));
    return true;
  }

  /// Otherwise each outer row gets a number, is joined with its inner rows, and is a group of its own.
  void joinByPairs(const Rows& inner, Grouping grouping) {
    if (!translation_.takesAsEvents(rows_.stream) || !translation_.takesAsEvents(inner.stream)) {
      refuse(place_, "such a subquery beside a window in square brackets",
             "tie it to the outer query by equalities alone");
    }
    const Stream outer = withRowNumbers(steps_, rows_.stream, {}, fields_.claim("row"), place_);
    const Syntax isThere = nameAt(place_, fields_.claim("found"));
    const Stream marked = steps_.map(inner.stream, {{constantAt(place_, true), isThere.name}}, true);
    grouping.keys = columnsOf(outer, place_);
    for (Computed& each : grouping.aggregates) {
      std::vector<Syntax>& arguments = each.expression.arguments;
      if (arguments.empty()) arguments.push_back(isThere);
      arguments[0] = functionCall("eif", place_, isThere, std::move(arguments[0]), constantAt(place_, {}));
    }
    const Stream pairs = joined(translation_, JoinKind::Left, outer, marked, inner.correlated, place_);
    rows_.stream = aggregated(translation_, fields_, pairs, std::move(grouping), place_);
  }

  Translation& translation_;
  const Steps& steps_;
  FieldNames& fields_;
  Rows& rows_;
  const Place& place_;
};

}  // namespace

Syntax withScalarSubqueries(Translation& translation, const Select& select, const Syntax& value, FieldNames& fields,
                            Rows& rows) {
  if (!anyPart(value, isScalarSubquery)) return value;
  translation.enclosing.push_back(&rows.columns);
  Syntax result = replaceParts(value, [&](const Syntax& part) -> std::optional<Syntax> {
    if (!isScalarSubquery(part)) return std::nullopt;
    return ScalarJoiner(translation, fields, rows, part.place)
        .join(*select.subqueries[std::get<std::int64_t>(part.constant)]);
  });
  translation.enclosing.pop_back();
  return result;
}

}  // namespace nostos::sql
