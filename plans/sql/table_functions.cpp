// What turns the rows of an item of FROM into others: Flink's TUMBLE, HOP and SESSION, and MATCH_RECOGNIZE.
#include <fmt/format.h>

#include <algorithm>

#include "nostos/text.h"
#include "operators/catalogue/durations.h"
#include "plans/sql/expression_literal.h"
#include "plans/sql/shorthands.h"
#include "plans/sql/sql_tokens.h"
#include "plans/sql/translation.h"

namespace nostos::sql {
namespace {

void checkLengths(const TableWindow& window) {
  using Kind = TableWindow::Kind;
  const std::size_t needed = window.kind == Kind::Hop ? 2 : 1;
  const std::size_t given = window.lengths.size();
  if (given < needed || given > needed + (window.kind == Kind::Session ? 0 : 1) ||
      std::ranges::min(std::span(window.lengths).first(needed)) <= 0) {
    throw PlanError(window.place,
                    window.kind == Kind::Hop      ? "HOP takes a slide and a size above zero, and perhaps an offset"
                    : window.kind == Kind::Tumble ? "TUMBLE takes a size above zero, and perhaps an offset"
                                                  : "SESSION takes one gap above zero");
  }
}

/// A copy of each row for each of its windows, with that window's start. Flink's windows start at the multiples of the
/// slide, and ours end there, so time is moved by the difference.
Stream withHopStarts(const Steps& steps, FieldNames& fields, Stream rows, const TableWindow& window,
                     const std::string& name) {
  const Place& place = window.place;
  const Duration slide = window.lengths[0];
  const Duration size = window.lengths[1];
  const Duration shift = (size % slide + (window.lengths.size() > 2 ? window.lengths[2] % slide : 0)) % slide;
  const auto length = [&](Duration duration) { return textLiteral(durationText(duration), place); };
  rows = steps.apply("BUCKET", place, {{"by", textLiteral(window.time.name, window.time.place)}}, {rows});
  if (shift != 0) rows = steps.apply("TIMESHIFT", place, {{"shift", length(-shift)}}, {rows});
  const WindowClause hops{.place = place, .size = length(size), .slide = length(slide)};
  rows = cutIntoHops(steps, windowed(steps, {rows}, hops, {}));
  const std::string lastSlide = fields.claim("hop");
  rows = steps.withoutEnds(withBounds(steps, {rows}, {lastSlide, fields.claim("hop")}, place), place);
  return steps.map(
      rows,
      {{binary("+", place, nameAt(place, lastSlide), intervalAt(place, shift + std::min(size, slide) - size)), name}},
      true);
}

}  // namespace

Stream withTableWindow(const Steps& steps, FieldNames& fields, const Relation& input, TableWindow window,
                       Columns& columns) {
  checkLengths(window);
  const Place& place = window.place;
  const std::string table = columns[0].table;
  std::vector<std::string> names;
  for (const std::string_view name : {kWindowStart, kWindowEnd, kWindowTime}) {
    std::erase_if(columns, [&](const SqlColumn& column) { return sameName(column.name, name); });
    columns.push_back({table, std::string(name), names.emplace_back(fields.claim(std::string(name), table))});
  }
  const auto moved = [&](const std::string& column, Duration length) {
    return binary("+", place, nameAt(place, column), intervalAt(place, length));
  };

  Stream rows = asEvents(steps, input, place);
  if (window.kind == TableWindow::Kind::Session) {
    rows = steps.withColumnsFor(rows, pointersTo(window.partition), fields);
    rows = steps.apply("EACHSESSION", place,
                       {{"time", textLiteral(window.time.name, window.time.place)},
                        {"threshold", textLiteral(durationText(window.lengths[0]), place)},
                        {"partition", columnsLiteral(window.partition, place)},
                        {"attributes", namesLiteral({names[0], names[1]}, place)}},
                       {rows});
    return steps.map(rows, {{moved(names[1], -kMillisecond), names[2]}}, true);
  }
  const Duration size = window.lengths[window.kind == TableWindow::Kind::Hop ? 1 : 0];
  if (window.kind == TableWindow::Kind::Hop) {
    rows = withHopStarts(steps, fields, rows, window, names[0]);
  } else {
    const Syntax origin = binary("+", place, functionCall("toTimestamp", place, constantAt(place, 0)),
                                 intervalAt(place, window.lengths.size() > 1 ? window.lengths[1] : 0));
    rows = steps.map(
        rows, {{functionCall("timeBucket", place, window.time, intervalAt(place, size), origin), names[0]}}, true);
  }
  return steps.map(rows, {{moved(names[0], size), names[1]}, {moved(names[0], size - kMillisecond), names[2]}}, true);
}

Stream matchesOf(const Steps& steps, const Relation& input, const RowPattern& pattern) {
  const Place& place = pattern.place;
  const Stream rows = asEvents(steps, input, place);
  for (const OrderItem& key : pattern.order) {
    if (!isName(key.value))
      throw PlanError(key.value.place, "MATCH_RECOGNIZE orders by columns; compute this one in a subquery");
  }
  const auto listOf = [&](const std::vector<std::pair<Name, Syntax>>& entries, bool nameFirst) {
    std::vector<Literal> items;
    for (const auto& [name, value] : entries) {
      std::vector<Literal> both{textLiteral(name.text, name.place), expressionLiteral(value, rows.info.unit)};
      if (!nameFirst) std::swap(both[0], both[1]);
      items.push_back(listLiteral(std::move(both), name.place));
    }
    return listLiteral(std::move(items), place);
  };
  Parameters parameters = pattern.settings;
  parameters.emplace_back("define", listOf(pattern.conditions, true));
  parameters.emplace_back("measures", listOf(pattern.measures, false));
  parameters.emplace_back("partition", columnsLiteral(pattern.partition, place));
  parameters.emplace_back("order_by", orderLiteral(pattern.order, place));
  return steps.apply("MATCHRECOGNIZE", place, std::move(parameters), {rows});
}

}  // namespace nostos::sql
