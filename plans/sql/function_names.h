// SQL's function names, in terms of the functions that both languages share.
#pragma once

#include "plans/sql/shorthands.h"

namespace nostos::sql {

/// A call of a scalar or aggregate function by any of its names. The result may hold several aggregates.
Syntax namedCall(const Name& name, std::vector<Syntax> arguments, ScriptBuilder& builder);
/// Whether the host program or Nostos has put that very name in the catalogue.
bool isListed(const std::string& name, const Catalogue& catalogue);

Syntax aggregateCall(const std::string& function, const Place& place, std::vector<Syntax> arguments);
/// The arguments are the size, the time, and any offset, origin and time zone.
Syntax timeBucketCall(const Place& place, std::vector<Syntax> arguments);
Syntax partOfTime(const Literal& part, Syntax time, const Place& place);

/// Whether a call means something else in DuckDB than in PQL. `duckdbCall` takes only those.
bool hasTwoMeanings(std::string_view key, std::size_t arguments);
Syntax duckdbCall(const Name& name, std::vector<Syntax> arguments, ScriptBuilder& builder);

}  // namespace nostos::sql
