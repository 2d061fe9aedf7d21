// Inner, outer and as-of joins of two streams whose fields all have different names.
#include <algorithm>

#include "plans/sql/expression_literal.h"
#include "plans/sql/shorthands.h"
#include "plans/sql/sql_tokens.h"
#include "plans/sql/translation.h"

namespace nostos::sql {
namespace {

bool hasField(const Stream& stream, const std::string& name) {
  return std::ranges::count(stream.info.schema, name, &Field::name) > 0;
}

bool readsOnly(const Syntax& value, const Stream& stream) {
  return anyPart(value, isName) &&
         !anyPart(value, [&](const Syntax& part) { return isName(part) && !hasField(stream, part.name); });
}

/// The rows with the columns of `shape`, and nulls for those that they lack.
Stream paddedLike(const Steps& steps, const Stream& rows, const Stream& shape, const Place& place) {
  std::vector<Computed> columns = columnsOf(shape, place);
  for (Computed& column : columns) {
    if (!hasField(rows, column.name)) column.expression = constantAt(place, {});
  }
  return steps.map(rows, columns, false);
}

void warnIfLonelyForNow(const Translation& translation, const Stream& left, const Stream& right, const Place& place) {
  if (translation.isFinal || right.info.isTable || !left.info.ends.endless() || !right.info.ends.endless()) return;
  translation.steps.builder().warn(place,
                                   "without a window a row counts as having no partner until one comes; for only the "
                                   "rows that never get one, give --final or end the query in EMIT FINAL");
}

}  // namespace

Stream withPartner(const Translation& translation, bool isWanted, const Stream& left, const Stream& right,
                   std::vector<Syntax> conditions, const Place& place) {
  if (!isWanted) warnIfLonelyForNow(translation, left, right, place);
  if (conditions.empty()) conditions.push_back(constantAt(place, true));
  return translation.steps.apply(
      translation.takesAsEvents(left) && translation.takesAsEvents(right) ? "SEMIJOIN" : "EXISTENCE", place,
      {{"type", textLiteral(isWanted ? "EXISTS" : "NOT_EXISTS", place)},
       {"predicate", predicateLiteral(std::move(conditions), left.info.unit)}},
      {left, right});
}

Stream joined(const Translation& translation, JoinKind kind, const Stream& left, const Stream& right,
              std::vector<Syntax> conditions, const Place& place) {
  const Steps& steps = translation.steps;
  Parameters parameters;
  if (!conditions.empty()) parameters.emplace_back("predicate", predicateLiteral(conditions, left.info.unit));
  if (kind == JoinKind::Left && !(translation.takesAsEvents(left) && translation.takesAsEvents(right))) {
    warnIfLonelyForNow(translation, left, right, place);
    return steps.apply("LEFTJOIN", place, std::move(parameters), {left, right});
  }
  std::vector<Stream> parts{steps.apply("JOIN", place, std::move(parameters), {left, right})};
  const auto addLonely = [&](const Stream& kept, const Stream& other) {
    parts.push_back(
        paddedLike(steps, withPartner(translation, false, kept, other, conditions, place), parts[0], place));
  };
  if (kind == JoinKind::Left || kind == JoinKind::Full) addLonely(left, right);
  if (kind == JoinKind::Right || kind == JoinKind::Full) addLonely(right, left);
  return parts.size() == 1 ? parts[0] : steps.apply("UNION", place, {}, std::move(parts));
}

Stream joinedAsOf(const Steps& steps, FieldNames& fields, const FromItem& item, Stream left, Stream right,
                  std::vector<Syntax> conditions) {
  const Place& place = item.joinPlace;
  const bool outer = item.join == JoinKind::Left;
  std::vector<Syntax> terms;
  std::optional<Syntax> leftTime;
  for (Syntax& term : conjunctsOf(joinedBy("and", conditions))) {
    if (readsOnly(term, right) || (!outer && readsOnly(term, left))) {
      Stream& side = readsOnly(term, right) ? right : left;
      side = steps.filter(side, {std::move(term)});
      continue;
    }
    if (term.kind == Syntax::Kind::Operator && (term.name.starts_with('<') || term.name.starts_with('>'))) {
      for (Syntax& time : term.arguments) {
        const bool isLeft = readsOnly(time, left);
        Stream& side = isLeft ? left : right;
        if (readsOnly(time, side)) side = steps.withColumnsFor(side, {&time}, fields);
        if (isLeft) leftTime = time;
      }
    }
    terms.push_back(std::move(term));
  }
  if (terms.empty()) terms.push_back(constantAt(place, true));
  Parameters parameters{{"predicate", predicateLiteral(std::move(terms), right.info.unit)}};
  if (outer) parameters.emplace_back("outer", trueLiteral(place));
  Stream result = steps.apply("ASOFJOIN", place, std::move(parameters), {right, left});
  if (!outer || timeOf(left, leftTime->name)) return result;
  const Stream timeless = steps.filter(left, {functionCall("isNull", place, *leftTime)});
  return steps.apply("UNION", place, {}, {result, paddedLike(steps, timeless, result, place)});
}

}  // namespace nostos::sql
