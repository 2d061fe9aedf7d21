// EXISTS and IN (SELECT ...), which become EXISTENCE.
#include <fmt/format.h>

#include "plans/sql/expression_literal.h"
#include "plans/sql/shorthands.h"
#include "plans/sql/sql_tokens.h"
#include "plans/sql/translation.h"

namespace nostos::sql {
namespace {

/// The rows in which an outer row looks for a partner.
struct Partners : Relation {
  std::vector<Syntax> correlated{};
  /// What the subquery selects, if that is one value.
  std::optional<Syntax> value{};
};

bool onlyFilters(const Select& select) {
  return !isGrouped(select) && select.overs.empty() && !select.qualify && !select.limit && !select.offset &&
         std::ranges::none_of(select.items,
                              [](const SelectItem& item) { return anyPart(item.expression, isScalarSubquery); });
}

class SubqueryFilter {
 public:
  SubqueryFilter(Translation& translation, const Select& select, FieldNames& fields, Rows& rows)
      : translation_(translation), steps_(translation.steps), select_(select), fields_(fields), rows_(rows) {}

  void apply(const Syntax& term) {
    const Syntax* test = &term;
    bool isWanted = true;
    for (; test->kind == Syntax::Kind::Operator && test->name == "not"; isWanted = !isWanted)
      test = test->arguments.data();
    if (test->kind == Syntax::Kind::InSubquery) return filterByValues(*test, isWanted);
    if (test->kind == Syntax::Kind::Exists) {
      rows_.stream = existence(partnersOf(*test), isWanted, {}, test->place);
      return;
    }
    const Syntax marked = replaceParts(term, [&](const Syntax& part) {
      return part.kind == Syntax::Kind::Exists ? std::optional(mark(part)) : std::nullopt;
    });
    rows_.stream = steps_.filter(rows_.stream, {marked});
  }

 private:
  Partners partnersOf(const Syntax& use) {
    const Query& query = *select_.subqueries[std::get<std::int64_t>(use.constant)];
    translation_.enclosing.push_back(&rows_.columns);
    Partners partners =
        query.select && onlyFilters(*query.select) ? correlated(*query.select) : independent(query, use);
    translation_.enclosing.pop_back();
    rows_.hops = hopsOf(rows_, partners);
    return partners;
  }

  Partners correlated(const Select& inner) {
    Rows rows = translateFromAndWhere(translation_, inner, fields_, rows_.columns);
    Partners partners{rows, std::move(rows.correlated)};
    for (const SelectItem& item : inner.items) {
      if (!item.isStar) partners.value = translation_.resolve(item.expression, rows.columns, rows_.columns);
      if (item.isStar && rows.columns.size() == 1) partners.value = nameAt(inner.place, rows.columns[0].field);
    }
    if (inner.items.size() > 1) partners.value.reset();
    return partners;
  }

  Partners independent(const Query& query, const Syntax& use) {
    Partners partners{translateQuery(translation_, query)};
    std::vector<std::string> names;
    for (const Field& field : partners.stream.info.schema) names.push_back(fields_.claim(field.name, "subquery"));
    partners.stream = steps_.rename(partners.stream, names, use.place);
    if (names.size() == 1) partners.value = nameAt(use.place, names[0]);
    return partners;
  }

  Stream existence(const Partners& partners, bool isWanted, std::vector<Syntax> terms, const Place& place) const {
    terms.insert(terms.end(), partners.correlated.begin(), partners.correlated.end());
    return withPartner(translation_, isWanted, rows_.stream, partners.stream, std::move(terms), place);
  }

  void filterByValues(const Syntax& test, bool isWanted) {
    const Place& place = test.place;
    const Partners partners = partnersOf(test);
    if (!partners.value) throw PlanError(place, "the subquery after IN must select one column");
    const Syntax& left = test.arguments[0];
    const Syntax& right = *partners.value;
    rows_.stream = existence(partners, isWanted, {binary("=", place, left, right)}, place);
    if (isWanted) return;
    // A null on either side makes NOT IN unknown. Each case is put as an equality, so that it is looked up by hash.
    const auto isNull = [&](const Syntax& value) { return functionCall("isNull", place, value); };
    const auto trueIfNull = [&](const Syntax& value) {
      return functionCall("eif", place, isNull(value), constantAt(place, true), constantAt(place, {}));
    };
    for (const Syntax& unknown : {binary("=", place, isNull(left), functionCall("isNotNull", place, right)),
                                  binary("=", place, trueIfNull(left), trueIfNull(right))}) {
      rows_.stream = existence(partners, false, {unknown}, place);
    }
  }

  /// Appends a column that says whether the row has a partner, and returns its name.
  Syntax mark(const Syntax& test) {
    const Partners partners = partnersOf(test);
    const std::string name = fields_.claim("exists");
    std::vector<Stream> halves;
    for (const bool exists : {true, false}) {
      halves.push_back(
          steps_.map(existence(partners, exists, {}, test.place), {{constantAt(test.place, exists), name}}, true));
    }
    rows_.stream = steps_.apply("UNION", test.place, {}, std::move(halves));
    return nameAt(test.place, name);
  }

  Translation& translation_;
  const Steps& steps_;
  const Select& select_;
  FieldNames& fields_;
  Rows& rows_;
};

}  // namespace

void filterBySubquery(Translation& translation, const Select& select, const Syntax& term, FieldNames& fields,
                      Rows& rows) {
  SubqueryFilter(translation, select, fields, rows).apply(term);
}

}  // namespace nostos::sql
