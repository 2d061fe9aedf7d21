// FROM with its windows and joins, and the terms of WHERE.
#include <fmt/format.h>

#include <filesystem>

#include "nostos/text.h"
#include "plans/script/odysseus.h"
#include "plans/sql/expression_literal.h"
#include "plans/sql/shorthands.h"
#include "plans/sql/skewed_times.h"
#include "plans/sql/sources.h"
#include "plans/sql/sql_tokens.h"
#include "plans/sql/translation.h"

namespace nostos::sql {
namespace {

std::string stemOf(const std::string& path) {
  return path == "-" ? "stdin" : std::filesystem::path(path).stem().string();
}

Stream fileOf(Translation& translation, const FromItem& item) {
  std::string key = item.name.text;
  for (const Argument& option : item.fileOptions) key += fmt::format("\n{}={}", option.name, option.value.toString());
  if (const auto found = translation.files.find(key); found != translation.files.end()) return found->second;
  std::vector<Argument> options = item.fileOptions;
  options.push_back({"filename", item.name.place, textLiteral(item.name.text, item.name.place)});
  supplyOption(options, "source", textLiteral(stemOf(item.name.text), item.name.place));
  return translation.files[key] = sourceFrom(translation.steps, std::move(options), item.name.place);
}

/// A query of WITH that ranks its rows is translated again, in its own scope, for what this reader wants of it.
Relation rankedFor(Translation& translation, std::size_t position, std::span<const Syntax> wanted) {
  const NamedRelation& named = translation.named[position];
  if (wanted.empty() || !named.query || !named.query->select) return named.relation;
  const auto ranks = [](const SelectItem& item) { return isOver(item.expression) && isRanking(item.expression); };
  if (std::ranges::none_of(named.query->select->items, ranks)) return named.relation;
  Translation earlier{translation.steps,
                      translation.files,
                      translation.isFinal,
                      {translation.named.begin(), translation.named.begin() + static_cast<std::ptrdiff_t>(position)}};
  return translateQuery(earlier, *named.query, wanted);
}

Relation relationOf(Translation& translation, const FromItem& item, std::span<const Syntax> wanted) {
  if (item.subquery) return translateQuery(translation, *item.subquery, wanted);
  if (item.isFile) return {fileOf(translation, item)};
  const auto& [name, place] = item.name;
  const auto found = std::find_if(translation.named.rbegin(), translation.named.rend(),
                                  [&](const auto& entry) { return sameName(entry.name, item.name.text); });
  if (found != translation.named.rend()) return rankedFor(translation, translation.named.rend() - found - 1, wanted);

  ScriptBuilder& builder = translation.steps.builder();
  if (const std::string own = odysseus::nameInScope(name, builder); builder.knows(own))
    return {builder.read(own, 0, place)};
  std::vector<std::string> valid = builder.streamNames();
  for (const auto& entry : translation.named) valid.push_back(entry.name);
  const bool looksLikeFile = valid.empty() || name.find_first_of("./") != std::string::npos;
  throw PlanError(place,
                  unknownName("stream", name, valid) + (looksLikeFile ? " (a file's name takes single quotes)" : ""));
}

bool isBound(const Syntax& syntax) { return syntax.kind == Syntax::Kind::Name && mentionsBounds(syntax); }

/// Whether something reads window_start or window_end before the rows are aggregated.
bool readsBoundsEarly(const Select& select) {
  const auto inOptional = [](const std::optional<Syntax>& syntax) { return syntax && mentionsBounds(*syntax); };
  const auto inAggregate = [](const Syntax& syntax) {
    return anyPart(syntax, [](const Syntax& part) { return isAggregate(part) && mentionsBounds(part); });
  };
  const auto inKey = [](const Syntax& syntax) {
    return !isBound(syntax) && mentionsBounds(syntax) && !anyPart(syntax, isAggregate);
  };
  const bool hasKeys = select.groupsByAll || !select.groupBy.empty();
  const auto inItem = [&](const SelectItem& item) {
    return inAggregate(item.expression) || (hasKeys && inKey(item.expression));
  };
  const auto inSubquery = [&](const QueryPtr& query) { return query->select && inOptional(query->select->where); };
  return inOptional(select.where) || (select.having && inAggregate(*select.having)) ||
         std::ranges::any_of(select.from, inOptional, &FromItem::on) || std::ranges::any_of(select.groupBy, inKey) ||
         std::ranges::any_of(select.items, inItem) || std::ranges::any_of(select.subqueries, inSubquery);
}

bool readsBounds(const Select& select) {
  const auto inWindow = [](const OrderItem& item) { return mentionsBounds(item.value); };
  return readsBoundsEarly(select) || (select.qualify && mentionsBounds(*select.qualify)) ||
         std::ranges::any_of(select.orderBy, inWindow) || (select.having && mentionsBounds(*select.having)) ||
         std::ranges::any_of(select.groupBy, mentionsBounds) ||
         std::ranges::any_of(select.items, mentionsBounds, &SelectItem::expression);
}

std::optional<Hops> joinedHops(const Relation& left, const Relation& right, JoinKind kind) {
  if (kind == JoinKind::Full && !hopsOf(right, left)) return std::nullopt;
  return kind == JoinKind::Right || (kind == JoinKind::Inner && !left.hops) ? hopsOf(right, left) : hopsOf(left, right);
}

class FromTranslator {
 public:
  FromTranslator(Translation& translation, const Select& select, FieldNames& fields, const Columns& outer)
      : translation_(translation), steps_(translation.steps), select_(select), fields_(fields), outer_(outer) {}

  Rows run() {
    for (const FromItem& item : select_.from) addTable(item);
    if (readsBounds(select_)) addBounds();
    for (std::size_t i = 0; i < tables_.size(); ++i) addColumns(i);
    const std::vector<Syntax> withSubqueries = distributeWhere();

    static_cast<Relation&>(rows_) = tables_[0].relation;
    for (std::size_t i = 1; i < tables_.size(); ++i) join(tables_[i], select_.from[i]);
    rows_.stream = steps_.filter(rows_.stream, std::move(filters_));
    for (const Syntax& term : withSubqueries) {
      filterBySubquery(translation_, select_, withScalarSubqueries(translation_, select_, term, fields_, rows_),
                       fields_, rows_);
    }
    return std::move(rows_);
  }

 private:
  struct Table {
    Relation relation;
    std::string name;
    Columns columns{};
    /// What must hold to join it with those before it.
    std::vector<Syntax> conditions{};
    /// For USING where the left side may be missing: the columns that hold whichever side is there.
    std::vector<Computed> merged{};
  };

  void addTable(const FromItem& item) {
    const bool isReadDirectly =
        select_.from.size() == 1 && select_.where && !item.window && !item.tableWindow && !item.pattern;
    Table table{relationOf(translation_, item, isReadDirectly ? conjunctsOf(*select_.where) : std::vector<Syntax>()),
                item.isFile ? stemOf(item.name.text) : item.name.text};
    if (!item.alias.empty()) table.name = item.alias;
    if (!table.name.empty() &&
        std::ranges::any_of(tables_, [&](const Table& other) { return sameName(other.name, table.name); })) {
      throw PlanError(item.name.place, fmt::format("FROM has '{}' twice; give one another name with AS", table.name));
    }
    Stream& stream = table.relation.stream;
    if (stream.node->outputs.empty()) {
      throw PlanError(item.name.place, fmt::format("{} is a sink and gives no rows", item.name.text));
    }
    steps_.builder().countColumns(stream, item.name.place);
    if (translation_.isFinal) stream = steps_.finalRowsOf(stream, item.name.place);
    if (item.pattern) {
      auto pattern = *item.pattern;
      if (pattern.order.size() == 1 && !pattern.order[0].descending && namesSkewedTime(pattern.order[0].value, stream))
        pattern.order.clear();
      table.relation = {matchesOf(steps_, table.relation, pattern)};
    }
    std::vector<std::string> names = columnHeaders(stream.info.schema);
    for (std::string& name : names) {
      table.columns.push_back({table.name, name, fields_.claim(name, table.name)});
      if (stream.info.schema[table.columns.size() - 1].isHidden) table.columns.back().role = SqlColumn::Role::Hidden;
      name = table.columns.back().field;
    }
    stream = steps_.rename(stream, names, item.name.place);
    stream = withStartField(steps_, fields_, stream, table.columns, item.name.place);
    if (std::optional<TableWindow> window = item.tableWindow) {
      window->time = startInPlaceOf(translation_.resolve(window->time, table.columns), table.columns);
      for (Syntax& column : window->partition) column = translation_.resolve(column, table.columns);
      table.relation = {withTableWindow(steps_, fields_, table.relation, *window, table.columns)};
    }
    if (item.window) applyWindow(*item.window, table);
    tables_.push_back(std::move(table));
  }

  void applyWindow(const WindowClause& window, Table& table) const {
    if (table.relation.stream.info.isTable) {
      throw PlanError(window.place,
                      "a window needs a time column, and these rows have none; name it with WITH (time = 'column'), "
                      "and add dateFormat if its spelling is not found");
    }
    const bool groupsByKey =
        std::ranges::any_of(select_.groupBy, [](const Syntax& key) { return isName(key) && !mentionsBounds(key); });
    if (window.kind == WindowClause::Kind::Session && window.partition.empty() && groupsByKey) {
      steps_.builder().warn(
          window.place, "GROUP BY alone does not give each key its own sessions; write [PARTITION BY key SESSION ...]");
    }
    std::vector<std::string> partition;
    partition.reserve(window.partition.size());
    for (const Syntax& column : window.partition) partition.push_back(translation_.resolve(column, table.columns).name);
    table.relation = windowed(steps_, table.relation, window, partition);
  }

  bool hasOwnBounds(std::size_t table) const {
    return select_.from[table].window && hasBounds(*select_.from[table].window);
  }

  /// They can wait if all rows of a snapshot have the same ones.
  bool boundsCanWait() const {
    if (readsBoundsEarly(select_) || !select_.subqueries.empty() || !outer_.empty()) return false;
    if (std::ranges::any_of(select_.from,
                            [](const FromItem& item) { return item.isAsOf || item.join > JoinKind::Left; }))
      return false;
    Relation joined = tables_[0].relation;
    for (std::size_t i = 1; i < tables_.size(); ++i) {
      joined.hops = joinedHops(joined, tables_[i].relation, select_.from[i].join);
      joined.stream.info.isTable = joined.stream.info.isTable && tables_[i].relation.stream.info.isTable;
    }
    for (std::size_t i = 0; joined.hops && i < tables_.size(); ++i) {
      if (!hasOwnBounds(i)) continue;
      if (select_.from[i].join == JoinKind::Left || tables_[i].relation.hops->size != joined.hops->size) return false;
    }
    return joined.hops.has_value();
  }

  void addBounds() {
    const bool waits = boundsCanWait();
    for (std::size_t i = 0; i < tables_.size(); ++i) {
      if (!hasOwnBounds(i)) continue;
      Table& table = tables_[i];
      const std::array bounds{std::string(kWindowStart), std::string(kWindowEnd)};
      std::vector<std::string> names = rows_.laterBounds;
      if (names.empty()) names = {fields_.claim(bounds[0], table.name), fields_.claim(bounds[1], table.name)};
      for (const int side : {0, 1})
        table.columns.push_back({table.name, bounds[side], names[side], SqlColumn::Role::Bound});
      if (waits) {
        rows_.laterBounds = names;
      } else {
        table.relation.stream = withBounds(steps_, table.relation, names, select_.from[i].window->place);
      }
    }
  }

  /// ON sees the tables up to its own.
  void addColumns(std::size_t position) {
    Table& table = tables_[position];
    const FromItem& item = select_.from[position];
    for (const Name& shared : item.sharedColumns) {
      const Syntax name = nameAt(shared.place, shared.text);
      Syntax right = translation_.resolve(name, table.columns);
      SqlColumn& column = *std::ranges::find(table.columns, right.name, &SqlColumn::field);
      if (column.role == SqlColumn::Role::Ordinary) column.role = SqlColumn::Role::Repeated;
      const Syntax left = translation_.resolve(name, rows_.columns);
      const bool isTime = item.isAsOf && &shared == &item.sharedColumns.back();
      table.conditions.push_back(
          placedByStarts(binary(isTime ? ">=" : "=", shared.place, left, right), rows_.columns, table.columns));
      if (item.join <= JoinKind::Left) continue;
      const auto own = std::ranges::find(rows_.columns, left.name, &SqlColumn::field);
      own->role = SqlColumn::Role::Repeated;
      table.merged.push_back(
          {functionCall("coalesce", shared.place, left, std::move(right)), fields_.claim(own->name)});
      rows_.columns.insert(own, SqlColumn{"", own->name, table.merged.back().name});
    }
    rows_.columns.insert(rows_.columns.end(), table.columns.begin(), table.columns.end());
    if (item.on) table.conditions.push_back(translation_.resolve(*item.on, rows_.columns));
  }

  /// A term over several tables joins the last of them, so that a list of tables is no cross product. Returns the
  /// terms that have subqueries.
  std::vector<Syntax> distributeWhere() {
    std::vector<Syntax> withSubqueries;
    if (!select_.where) return withSubqueries;
    for (Syntax& term :
         conjunctsOf(translation_.resolveWithAliases(*select_.where, select_.items, rows_.columns, outer_))) {
      std::vector<std::size_t> read;
      for (std::size_t i = 0; i < tables_.size(); ++i) {
        if (mentionsAny(term, tables_[i].columns)) read.push_back(i);
      }
      const bool joins = read.size() > 1 && takesFilters(read.back());
      std::vector<Syntax>& terms = mentionsAny(term, outer_)                                      ? rows_.correlated
                                   : anyPart(term, isSubquery) || anyPart(term, isScalarSubquery) ? withSubqueries
                                   : joins ? tables_[read.back()].conditions
                                           : filters_;
      terms.push_back(std::move(term));
    }
    return withSubqueries;
  }

  /// Whether a term of WHERE means the same in the condition of this table's join.
  bool takesFilters(std::size_t table) const {
    const auto padsLeft = [](const FromItem& item) { return item.join > JoinKind::Left; };
    return select_.from[table].join == JoinKind::Inner && !select_.from[table].isAsOf &&
           std::ranges::none_of(std::span(select_.from).subspan(table), padsLeft);
  }

  void join(Table& right, const FromItem& item) {
    const Place& place = item.joinPlace;
    if (item.isAsOf) {
      rows_.stream = joinedAsOf(steps_, fields_, item, asEvents(steps_, rows_, place),
                                asEvents(steps_, right.relation, place), std::move(right.conditions));
      return rows_.hops.reset();
    }
    rows_.hops = joinedHops(rows_, right.relation, item.join);
    rows_.stream =
        joined(translation_, item.join, rows_.stream, right.relation.stream, std::move(right.conditions), place);
    rows_.stream = steps_.map(rows_.stream, right.merged, true);
  }

  Translation& translation_;
  const Steps& steps_;
  const Select& select_;
  FieldNames& fields_;
  const Columns& outer_;
  std::vector<Table> tables_;
  std::vector<Syntax> filters_;
  Rows rows_;
};

}  // namespace

Rows translateFromAndWhere(Translation& translation, const Select& select, FieldNames& fields, const Columns& outer) {
  return FromTranslator(translation, select, fields, outer).run();
}

}  // namespace nostos::sql
