// Hands an expression's tree to an operator.
#pragma once

#include "nostos/call.h"
#include "plans/sql/query.h"

namespace nostos::sql {

/// `unit` is the base time unit. Throws PlanError at what may not stand there, such as an aggregate or a subquery.
Literal expressionLiteral(const Syntax& syntax, Duration unit);
/// The AND of the terms, of which there must be at least one.
Literal predicateLiteral(std::vector<Syntax> terms, Duration unit);

}  // namespace nostos::sql
