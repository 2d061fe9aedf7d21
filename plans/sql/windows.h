// SQL's windows as operators. Under SLIDE each snapshot holds one window, so all other operators work as ever, and
// the rows are cut into one for each hop only at the end.
#pragma once

#include "operators/windows/window_length.h"
#include "plans/sql/steps.h"

namespace nostos::sql {

struct Hops {
  WindowLength size;
  WindowLength slide;
  std::optional<Literal> timezone;
  Place place;
  Duration offset = 0;
};

struct Relation {
  Stream stream;
  /// Set if every start and end lies on the edge of one of these hops.
  std::optional<Hops> hops{};
};

/// `partition` has the field names of the window's columns.
Relation windowed(const Steps& steps, const Relation& input, const WindowClause& window,
                  const std::vector<std::string>& partition);
bool hasBounds(const WindowClause& window);
/// Appends each row's window_start and window_end under these two names. Without hops they are a session's.
Stream withBounds(const Steps& steps, const Relation& input, const std::vector<std::string>& names, const Place& place);
/// With one row for each hop in which it is valid.
Stream cutIntoHops(const Steps& steps, const Relation& input);

/// The same, without ends.
Stream asEvents(const Steps& steps, const Relation& input, const Place& place);

/// The hops of a result in which each row is valid only while a row of `kept` is, and changes when `other` does.
std::optional<Hops> hopsOf(const Relation& kept, const Relation& other);

}  // namespace nostos::sql
