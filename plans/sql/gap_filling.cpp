// time_bucket_gapfill, with locf and interpolate.
#include <algorithm>

#include "operators/text/interval_text.h"
#include "plans/sql/expression_literal.h"
#include "plans/sql/function_names.h"
#include "plans/sql/sql_tokens.h"
#include "plans/sql/translation.h"

namespace nostos::sql {
namespace {

/// Takes the bounds that the call leaves out from the terms of WHERE that compare its time with a constant.
void readBounds(const Syntax& where, GapFilling& filling) {
  for (const Syntax& term : conjunctsOf(where)) {
    if (term.kind != Syntax::Kind::Operator || (!term.name.starts_with('<') && !term.name.starts_with('>'))) continue;
    const std::size_t side = sameSyntax(term.arguments[0], filling.arguments[1]) ? 0 : 1;
    const Syntax& limit = term.arguments[1 - side];
    if (!sameSyntax(term.arguments[side], filling.arguments[1]) || anyPart(limit, isName) ||
        anyPart(limit, isScalarSubquery))
      continue;
    const bool isUpper = term.name.starts_with('<') == (side == 0);
    std::optional<Syntax>& bound = isUpper ? filling.until : filling.from;
    if (bound) continue;
    bound = functionCall("toTimestamp", limit.place, limit);
    if (isUpper == term.name.ends_with('='))
      bound = binary("+", limit.place, *bound, intervalAt(limit.place, kNanosecond));
  }
}

/// A length that leads from any bucket's start into the next one.
Syntax oneAndHalfOf(const Syntax& size) {
  const auto* text = std::get_if<std::string>(&size.constant);
  const auto* count = std::get_if<std::int64_t>(&size.constant);
  Interval length = text != nullptr ? parseInterval(*text).value_or(Interval{}) : Interval{};
  if (size.kind == Syntax::Kind::Months) length.months = *count;
  if (size.kind == Syntax::Kind::Interval) length.length = *count;
  const Duration longest = length.months * 31 * kDay + length.length;
  if (longest <= 0) throw PlanError(size.place, "expected a size such as INTERVAL '5' MINUTES");
  return intervalAt(size.place, shifted(longest, longest / 2));
}

}  // namespace

void fillGaps(const Translation& translation, const Select& select, FieldNames& fields, Rows& rows,
              const std::vector<Syntax*>& values) {
  const Steps& steps = translation.steps;
  std::vector<Computed> filled;
  std::vector<std::string> carried;
  std::vector<std::string> interpolated;
  for (Syntax* value : values) {
    *value = replaceParts(*value, [&](const Syntax& part) -> std::optional<Syntax> {
      if ((!isCall(part, "locf") && !isCall(part, "interpolate")) || isListed(part.name, steps.builder().catalogue()))
        return std::nullopt;
      if (rows.groupFields.empty())
        throw PlanError(part.place, part.name + " needs time_bucket_gapfill among the groups");
      const std::string& name = filled.emplace_back(Computed{part.arguments[0], fields.claim(part.name)}).name;
      (isCall(part, "locf") ? carried : interpolated).push_back(name);
      return nameAt(part.place, name);
    });
  }
  if (!select.gapFilling) return;
  GapFilling filling = *select.gapFilling;
  const Place& place = filling.place;
  if (rows.groupFields.empty()) throw PlanError(place, "time_bucket_gapfill must be one of the groups");
  if (select.where) readBounds(*select.where, filling);
  const Stream input = steps.map(asEvents(steps, rows, place), filled, true);
  const auto bucketOf = [&](Syntax time) {
    std::vector<Syntax> arguments = filling.arguments;
    arguments[1] = std::move(time);
    return expressionLiteral(timeBucketCall(place, std::move(arguments)), input.info.unit);
  };
  const std::string& time = rows.groupFields[0];
  Parameters parameters{{"time", textLiteral(time, place)},
                        {"next", bucketOf(binary("+", place, nameAt(place, time), oneAndHalfOf(filling.arguments[0])))},
                        {"group_by", namesLiteral({rows.groupFields.begin() + 1, rows.groupFields.end()}, place)},
                        {"carry", namesLiteral(carried, place)},
                        {"interpolate", namesLiteral(interpolated, place)}};
  if (filling.from)
    parameters.emplace_back("from", bucketOf(functionCall("toTimestamp", filling.from->place, *filling.from)));
  if (filling.until) {
    parameters.emplace_back(
        "until", expressionLiteral(functionCall("toTimestamp", filling.until->place, *filling.until), input.info.unit));
  }
  rows.stream = steps.apply("GAPFILL", place, std::move(parameters), {input});
  rows.hops.reset();
}

}  // namespace nostos::sql
