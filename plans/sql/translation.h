// From a parsed query to operators, a clause at a time.
#pragma once

#include "plans/sql/columns.h"
#include "plans/sql/windows.h"

namespace nostos::sql {

/// Files by their name and options. One that is named twice is still read once, which a pipe needs.
using OpenedFiles = std::map<std::string, Stream>;

/// A query of WITH.
struct NamedRelation {
  std::string name;
  Relation relation;
  /// Set if its columns keep their names, so that it can be translated again for a reader that wants only some ranks.
  QueryPtr query{};
};

/// What lasts for one statement.
struct Translation {
  Steps steps;
  OpenedFiles& files;
  /// Whether rows that later input would revise are left out.
  bool isFinal = false;
  /// The queries of WITH that are in scope, innermost last.
  std::vector<NamedRelation> named{};
  /// The columns of the queries around a subquery, to say why it cannot read them.
  std::vector<const Columns*> enclosing{};
  mutable std::size_t aliasDepth = 0;

  /// Puts field names in the place of column names. `outer` is for those that `columns` lacks.
  Syntax resolve(const Syntax& syntax, std::span<const SqlColumn> columns, std::span<const SqlColumn> outer = {}) const;
  /// The same, but a name that no column has may be the alias of one of these outputs.
  Syntax resolveWithAliases(const Syntax& syntax, std::span<const SelectItem> items, std::span<const SqlColumn> columns,
                            std::span<const SqlColumn> outer = {}) const;

  /// Whether the operators for final results apply. Under a window, snapshots decide as ever.
  bool takesAsEvents(const Stream& stream) const { return isFinal && stream.info.ends.endless(); }
};

/// The rows that FROM and WHERE give.
struct Rows : Relation {
  Columns columns{};
  /// The fields of window_start and window_end, if they are appended only after the aggregates, where rows are few.
  std::vector<std::string> laterBounds{};
  /// Under time_bucket_gapfill: its field after the aggregates, then those of the other groups.
  std::vector<std::string> groupFields{};
  /// The terms of WHERE that read the outer query's columns, and so are not applied yet.
  std::vector<Syntax> correlated{};
};

/// `wanted` are terms of the reader's WHERE as written. They only let a ranking keep fewer rows.
Relation translateQuery(Translation& translation, const Query& query, std::span<const Syntax> wanted = {});
/// The clauses after FROM and WHERE.
Relation translateSelect(Translation& translation, const Select& select, FieldNames& fields, Rows rows,
                         std::span<const Syntax> wanted = {});
Stream distinctRows(const Translation& translation, const Stream& input, const Place& place);
/// Gives the columns new names, unless there are none.
Stream withColumnNames(const Steps& steps, const Stream& stream, const std::vector<Name>& names);

Rows translateFromAndWhere(Translation& translation, const Select& select, FieldNames& fields,
                           const Columns& outer = {});
/// Keeps the rows for which a resolved term of WHERE that has a subquery is true.
void filterBySubquery(Translation& translation, const Select& select, const Syntax& term, FieldNames& fields,
                      Rows& rows);

bool isGrouped(const Select& select);
/// Aggregates the rows, and makes the resolved outputs, HAVING and the values of `later` clauses read the result.
void translateGroups(Translation& translation, const Select& select, FieldNames& fields, Rows& rows,
                     std::vector<Computed>& outputs, std::optional<Syntax>& having, const std::vector<Syntax*>& later);

struct Grouping {
  std::vector<Computed> keys;
  std::vector<Computed> aggregates;
};
/// The keys and the aggregates under their names, in any order.
Stream aggregated(const Translation& translation, FieldNames& fields, const Stream& input, Grouping grouping,
                  const Place& place);
/// For rows that have been aggregated. It makes locf and interpolate within the values read columns.
void fillGaps(const Translation& translation, const Select& select, FieldNames& fields, Rows& rows,
              const std::vector<Syntax*>& values);

/// The fields of both sides, in any order. `conditions` may be empty.
Stream joined(const Translation& translation, JoinKind kind, const Stream& left, const Stream& right,
              std::vector<Syntax> conditions, const Place& place);
Stream joinedAsOf(const Steps& steps, FieldNames& fields, const FromItem& item, Stream left, Stream right,
                  std::vector<Syntax> conditions);
/// The left rows that have, or lack, a partner.
Stream withPartner(const Translation& translation, bool isWanted, const Stream& left, const Stream& right,
                   std::vector<Syntax> conditions, const Place& place);

/// Joins the rows with each subquery that stands for a value, and puts a column in its place.
Syntax withScalarSubqueries(Translation& translation, const Select& select, const Syntax& value, FieldNames& fields,
                            Rows& rows);

/// Appends a column for each call with OVER within the values, and puts that in its place. No row is needed that fails
/// one of the `filters`.
void translateOvers(const Translation& translation, const Select& select, FieldNames& fields, Rows& rows,
                    const std::vector<Syntax*>& values, const std::vector<Syntax>& filters);
/// Appends each row's number in the order of arrival, among those that agree in the `partition`.
Stream withRowNumbers(const Steps& steps, const Stream& input, std::span<const Syntax> partition,
                      const std::string& name, const Place& place);

/// Appends window_start, window_end and window_time to the rows and to `columns`. The window's names are resolved.
Stream withTableWindow(const Steps& steps, FieldNames& fields, const Relation& input, TableWindow window,
                       Columns& columns);
Stream matchesOf(const Steps& steps, const Relation& input, const RowPattern& pattern);

}  // namespace nostos::sql
