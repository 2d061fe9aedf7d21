// With `maxSkew` a row may start at its arrival while its time column keeps a wrong value. Whatever places the row in
// time then reads the start in place of the column: buckets, the order of OVER, and comparisons between tables.
#pragma once

#include "plans/sql/translation.h"

namespace nostos::sql {

/// Appends the start as a field, if one of the columns is such a time.
Stream withStartField(const Steps& steps, FieldNames& fields, const Stream& rows, Columns& columns, const Place& place);

// These take resolved expressions.

/// The start, if the expression is just such a column.
Syntax startInPlaceOf(const Syntax& time, std::span<const SqlColumn> columns);
/// For buckets and comparisons.
Syntax placedByStarts(const Syntax& syntax, std::span<const SqlColumn> columns, std::span<const SqlColumn> outer = {});
Syntax orderedByStarts(const Syntax& syntax, const Select& select, std::span<const SqlColumn> columns);
/// A pattern without an order takes the rows by their starts.
bool namesSkewedTime(const Syntax& written, const Stream& rows);

}  // namespace nostos::sql
