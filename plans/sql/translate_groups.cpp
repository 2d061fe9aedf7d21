// GROUP BY and the aggregate functions.
#include <fmt/format.h>

#include "operators/catalogue/names.h"
#include "operators/expressions/syntax_text.h"
#include "plans/sql/expression_literal.h"
#include "plans/sql/shorthands.h"
#include "plans/sql/sql_tokens.h"
#include "plans/sql/translation.h"

namespace nostos::sql {
namespace {

constexpr std::size_t kMostDistinct = 100;
/// Of keys, and of aggregates. Each is compared with every part of every output.
constexpr std::size_t kMostGroupTerms = 1000;

void append(std::vector<Computed>& list, Computed entry) {
  if (list.size() == kMostGroupTerms) {
    throw PlanError(entry.expression.place,
                    fmt::format("a SELECT may have at most {} aggregates, and as many group columns", kMostGroupTerms));
  }
  list.push_back(std::move(entry));
}

bool isName(const Syntax& syntax) { return syntax.kind == Syntax::Kind::Name; }

class GroupTranslator {
 public:
  GroupTranslator(const Translation& translation, FieldNames& fields, Rows& rows, std::vector<Computed>& outputs)
      : translation_(translation), steps_(translation.steps), fields_(fields), rows_(rows), outputs_(outputs) {}

  void run(const Select& select, std::optional<Syntax>& having) {
    for (const Syntax& key : select.groupBy) addKey(keyOf(key));
    for (const Computed& output : outputs_) {
      const Syntax& value = output.expression;
      if (select.groupsByAll && anyPart(value, isName) && !anyPart(value, isAggregate)) addKey(value);
    }
    if (select.having) having = grouped(resolveHaving(*select.having), "");
    for (Computed& output : outputs_) output.expression = grouped(output.expression, output.name);
    if (keys_.empty() && aggregates_.empty()) {
      grouped(applied(Syntax::Kind::Aggregate, "COUNT", select.place, {}), "");
    }
    const StreamInfo& input = rows_.stream.info;
    if (select.from[0].isFile && input.ends.endless() && !input.isTable) {
      steps_.builder().warn(select.from[0].name.place,
                            "without a window the aggregates give a running result at each time; for one result, "
                            "put WITH (time = NULL) after the file's name");
    }
    aggregate(select.place);
  }

 private:
  const Computed* outputNamed(const Syntax& name) const {
    const auto found =
        std::ranges::find_if(outputs_, [&](const Computed& each) { return sameName(each.name, name.name); });
    return isName(name) && found != outputs_.end() ? &*found : nullptr;
  }

  /// An expression, or the position or alias of an output.
  Syntax keyOf(const Syntax& written) const {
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
                             : translation_.resolve(written, rows_.columns);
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

  /// Each aggregate with DISTINCT gets rows of its own, in which the other aggregates' arguments are null.
  Stream withDistinctRows(const Stream& input, const Place& place) {
    std::vector<Computed> keys;
    keys.reserve(keys_.size());
    for (const Computed& key : keys_) keys.push_back({nameAt(place, key.name), key.name});
    std::vector<Computed> arguments;
    std::vector<const Computed*> owners;
    std::vector<const Computed*> branches;
    for (Computed& each : aggregates_) {
      const Computed* owner = each.expression.kind == Syntax::Kind::DistinctAggregate ? &each : nullptr;
      if (std::ranges::count(branches, owner) == 0) branches.push_back(owner);
      if (branches.size() > kMostDistinct) {
        throw PlanError(each.expression.place,
                        fmt::format("a SELECT may have at most {} aggregates with DISTINCT", kMostDistinct));
      }
      if (each.expression.arguments.empty()) each.expression.arguments.push_back(constantAt(place, 1));
      for (Syntax& argument : each.expression.arguments) {
        const std::string name = fields_.claim("argument");
        arguments.push_back({std::exchange(argument, nameAt(argument.place, name)), name});
        owners.push_back(owner);
      }
    }
    const Stream values = steps_.map(input, arguments, true);
    std::vector<Stream> parts;
    for (const Computed* branch : branches) {
      std::vector<Computed> columns = keys;
      for (std::size_t i = 0; i < arguments.size(); ++i) {
        const Syntax value = nameAt(place, arguments[i].name);
        const Syntax nothing = functionCall("eif", place, constantAt(place, false), value, constantAt(place, {}));
        columns.push_back({owners[i] == branch ? value : nothing, arguments[i].name});
      }
      parts.push_back(steps_.map(values, columns, false));
      if (branch != nullptr) parts.back() = steps_.apply("DISTINCT", branch->expression.place, {}, {parts.back()});
    }
    return parts.size() == 1 ? parts[0] : steps_.apply("UNION", place, {}, std::move(parts));
  }

  static Literal entryOf(const Computed& aggregate, const Stream& input) {
    const Syntax& call = aggregate.expression;
    std::vector<Literal> columns;
    for (const Syntax& argument : call.arguments) {
      columns.push_back(shownApartFromNames(expressionLiteral(argument, input.info.unit), input.info.schema));
    }
    const std::string& function = call.name;
    if (columns.empty() && function == "COUNT") columns.push_back(textLiteral("*", call.place));
    return listLiteral(
        {textLiteral(function, call.place), columns.size() == 1 ? columns[0] : listLiteral(columns, call.place),
         textLiteral(aggregate.name, call.place)},
        call.place);
  }

  void aggregate(const Place& place) {
    std::vector<Computed> computedKeys;
    std::vector<std::string> keyNames;
    for (const Computed& key : keys_) {
      if (!isName(key.expression)) computedKeys.push_back(key);
      keyNames.push_back(key.name);
    }
    Stream input = steps_.map(rows_.stream, computedKeys, true);
    const auto isDistinct = [](const Computed& each) {
      return each.expression.kind == Syntax::Kind::DistinctAggregate;
    };
    if (std::ranges::any_of(aggregates_, isDistinct)) input = withDistinctRows(input, place);
    std::vector<Literal> entries;
    entries.reserve(aggregates_.size());
    for (const Computed& each : aggregates_) entries.push_back(entryOf(each, input));
    Parameters parameters{{"aggregations", listLiteral(std::move(entries), place)}};
    if (!keyNames.empty()) parameters.emplace_back("group_by", namesLiteral(keyNames, place));
    rows_.stream = steps_.apply("AGGREGATE", place, std::move(parameters), {input});
  }

  const Translation& translation_;
  const Steps& steps_;
  FieldNames& fields_;
  Rows& rows_;
  std::vector<Computed>& outputs_;
  std::vector<Computed> keys_;
  std::vector<Computed> aggregates_;
};

}  // namespace

bool isGrouped(const Select& select) {
  return select.groupsByAll || !select.groupBy.empty() || select.having ||
         std::ranges::any_of(select.items,
                             [](const SelectItem& item) { return anyPart(item.expression, isAggregate); });
}

void translateGroups(const Translation& translation, const Select& select, FieldNames& fields, Rows& rows,
                     std::vector<Computed>& outputs, std::optional<Syntax>& having) {
  GroupTranslator(translation, fields, rows, outputs).run(select, having);
}

}  // namespace nostos::sql
