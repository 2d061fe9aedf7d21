#include "plans/sql/expression_literal.h"

#include "operators/expressions/syntax_text.h"
#include "plans/sql/shorthands.h"
#include "plans/sql/sql_tokens.h"

namespace nostos::sql {
namespace {

void checkScalar(const Syntax& syntax) {
  const Place& place = syntax.place;
  switch (syntax.kind) {
    case Syntax::Kind::Aggregate:
    case Syntax::Kind::DistinctAggregate:
      throw PlanError(place,
                      "an aggregate may stand only after SELECT and in HAVING, and not within another aggregate");
    case Syntax::Kind::Over:
      throw PlanError(place,
                      "a function with OVER may stand only after SELECT, QUALIFY and ORDER BY, and not within "
                      "an aggregate or another such function");
    case Syntax::Kind::Months:
      throw PlanError(place, "months have no fixed length; they can be added to a time, and be the size of a bucket");
    case Syntax::Kind::Exists: refuse(place, "EXISTS outside WHERE", "write a LEFT JOIN, or move it to WHERE");
    case Syntax::Kind::InSubquery:
      refuse(place, "IN (SELECT ...) here", "it must be one of the terms that AND joins in WHERE; write EXISTS");
    case Syntax::Kind::ScalarSubquery:
      refuse(place, "a subquery here", "it may stand after SELECT, WHERE, HAVING and QUALIFY");
    default:
      for (const Syntax& part : syntax.arguments) checkScalar(part);
  }
}

}  // namespace

Literal expressionLiteral(const Syntax& syntax, Duration unit) {
  checkScalar(syntax);
  return literalOf(syntax, unit);
}

Literal predicateLiteral(std::vector<Syntax> terms, Duration unit) {
  return expressionLiteral(joinedBy("and", terms), unit);
}

}  // namespace nostos::sql
