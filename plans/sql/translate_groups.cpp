// GROUP BY and the aggregate functions.
#include <fmt/format.h>

#include "nostos/text.h"
#include "plans/sql/function_names.h"
#include "plans/sql/shorthands.h"
#include "plans/sql/sql_tokens.h"
#include "plans/sql/translation.h"

namespace nostos::sql {
namespace {

/// Of keys, and of aggregates. Each is compared with every part of every output.
constexpr std::size_t kMostGroupTerms = 1000;

void append(std::vector<Computed>& list, Computed entry) {
  if (list.size() == kMostGroupTerms) {
    throw PlanError(entry.expression.place,
                    fmt::format("a SELECT may have at most {} aggregates, and as many group columns", kMostGroupTerms));
  }
  list.push_back(std::move(entry));
}

class GroupTranslator {
 public:
  GroupTranslator(Translation& translation, FieldNames& fields, Rows& rows, std::vector<Computed>& outputs)
      : translation_(translation), steps_(translation.steps), fields_(fields), rows_(rows), outputs_(outputs) {}

  void run(const Select& select, std::optional<Syntax>& having, const std::vector<Syntax*>& later) {
    for (const Syntax& key : select.groupBy) addKey(keyOf(key, select));
    if (select.groupWindow) {
      for (const SqlColumn& bound : std::span(rows_.columns).last(3)) addKey(nameAt(select.place, bound.field));
    }
    for (const Computed& output : outputs_) {
      const Syntax& value = output.expression;
      if (select.groupsByAll && anyPart(value, isName) && !anyPart(value, isAggregate) && !anyPart(value, isOver))
        addKey(value);
    }
    // With the outputs' aggregates first, an edit of HAVING leaves the operator and its state as they are.
    const bool havingComesFirst = steps_.builder().keepsReleasedForms();
    if (select.having) having = resolveHaving(*select.having);
    if (having && havingComesFirst) having = grouped(*having, "");
    for (Computed& output : outputs_) output.expression = grouped(output.expression, output.name);
    if (having && !havingComesFirst) having = grouped(*having, "");
    for (Syntax* value : later) *value = grouped(*value, "");
    if (keys_.empty() && aggregates_.empty()) {
      grouped(applied(Syntax::Kind::Aggregate, "COUNT", select.place, {}), "");
    }
    const StreamInfo& input = rows_.stream.info;
    if (!translation_.isFinal && select.from[0].isFile && input.ends.endless() && !input.isTable) {
      steps_.builder().warn(select.from[0].name.place,
                            "without a window the aggregates give a running result at each time; for the last alone, "
                            "give --final or end the query in EMIT FINAL");
    }
    for (Computed& each : aggregates_)
      each.expression = withScalarSubqueries(translation_, select, each.expression, fields_, rows_);
    if (select.gapFilling) noteGapKeys(*select.gapFilling, select);
    rows_.stream =
        aggregated(translation_, fields_, rows_.stream, {std::move(keys_), std::move(aggregates_)}, select.place);
  }

 private:
  const Computed* outputNamed(const Syntax& name) const {
    const auto found =
        std::ranges::find_if(outputs_, [&](const Computed& each) { return sameName(each.name, name.name); });
    return isName(name) && found != outputs_.end() ? &*found : nullptr;
  }

  void noteGapKeys(const GapFilling& filling, const Select& select) {
    const Computed* bucket = equalTo(
        keys_,
        translation_.resolveWithAliases(timeBucketCall(filling.place, filling.arguments), select.items, rows_.columns));
    if (bucket == nullptr) throw PlanError(filling.place, "time_bucket_gapfill must be one of the groups");
    rows_.groupFields = {bucket->name};
    for (const Computed& key : keys_) {
      if (&key != bucket) rows_.groupFields.push_back(key.name);
    }
  }

  /// An expression, or the position or alias of an output.
  Syntax keyOf(const Syntax& written, const Select& select) const {
    const Computed* output =
        isName(written) && columnNamed(rows_.columns, written) == nullptr ? outputNamed(written) : nullptr;
    const auto* position = std::get_if<std::int64_t>(&written.constant);
    if (position != nullptr && written.kind == Syntax::Kind::Constant) {
      if (*position < 1 || *position > std::ssize(outputs_)) {
        throw PlanError(written.place, fmt::format("a position in GROUP BY must be from 1 to {}", outputs_.size()));
      }
      output = &outputs_[*position - 1];
    }
    return output != nullptr ? repeated(output->expression, steps_.builder())
                             : translation_.resolveWithAliases(written, select.items, rows_.columns);
  }

  /// Outside aggregates a name means a group column, or else an output.
  Syntax resolveHaving(const Syntax& written) const {
    return replaceParts(written, [&](const Syntax& part) -> std::optional<Syntax> {
      if (!isName(part) && !isAggregate(part)) return std::nullopt;
      const Computed* output = outputNamed(part);
      const SqlColumn* column = output != nullptr ? columnNamed(rows_.columns, part) : nullptr;
      const bool isInKey = column != nullptr && std::ranges::any_of(keys_, [&](const Computed& key) {
                             return mentionsAny(key.expression, {column, 1});
                           });
      if (output != nullptr && !isInKey) return repeated(output->expression, steps_.builder());
      return translation_.resolve(part, rows_.columns);
    });
  }

  static const Computed* equalTo(const std::vector<Computed>& list, const Syntax& value) {
    const auto found =
        std::ranges::find_if(list, [&](const Computed& each) { return sameSyntax(each.expression, value); });
    return found == list.end() ? nullptr : &*found;
  }

  void addKey(const Syntax& key) {
    const bool comesLater = isName(key) && std::ranges::count(rows_.laterBounds, key.name) > 0;
    if (comesLater || equalTo(keys_, key) != nullptr) return;
    append(keys_, {key, isName(key) ? key.name : fields_.claim("key")});
  }

  /// The same value, read from the aggregate's result. `name` suits a column that holds all of it.
  Syntax grouped(const Syntax& whole, const std::string& name) {
    return replaceParts(whole, [&](const Syntax& part) -> std::optional<Syntax> {
      if (part.kind == Syntax::Kind::Constant) return part;
      if (isAggregate(part)) {
        if (equalTo(aggregates_, part) == nullptr) {
          const bool isWhole = &part == &whole && !name.empty();
          append(aggregates_, {part, fields_.claim(isWhole ? name : lowerCase(part.name))});
        }
        return nameAt(part.place, equalTo(aggregates_, part)->name);
      }
      if (const Computed* key = equalTo(keys_, part)) return nameAt(part.place, key->name);
      if (!isName(part)) return std::nullopt;
      const SqlColumn& column = *std::ranges::find(rows_.columns, part.name, &SqlColumn::field);
      if (column.role != SqlColumn::Role::Bound) {
        throw PlanError(part.place, fmt::format("'{0}' must be in GROUP BY, or within an aggregate such as last({0})",
                                                column.name));
      }
      addKey(part);
      return part;
    });
  }

  Translation& translation_;
  const Steps& steps_;
  FieldNames& fields_;
  Rows& rows_;
  std::vector<Computed>& outputs_;
  std::vector<Computed> keys_;
  std::vector<Computed> aggregates_;
};

}  // namespace

bool isGrouped(const Select& select) {
  return select.groupsByAll || !select.groupBy.empty() || select.groupWindow || select.having ||
         (select.qualify && anyPart(*select.qualify, isAggregate)) ||
         std::ranges::any_of(select.orderBy, [](const OrderItem& item) { return anyPart(item.value, isAggregate); }) ||
         std::ranges::any_of(select.items,
                             [](const SelectItem& item) { return anyPart(item.expression, isAggregate); });
}

void translateGroups(Translation& translation, const Select& select, FieldNames& fields, Rows& rows,
                     std::vector<Computed>& outputs, std::optional<Syntax>& having, const std::vector<Syntax*>& later) {
  GroupTranslator(translation, fields, rows, outputs).run(select, having, later);
}

}  // namespace nostos::sql
