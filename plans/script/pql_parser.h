// Reads PQL statements: `name = OPERATOR({key=value, ...}, input, ...)`.
#pragma once

#include "plans/script/script_builder.h"

namespace nostos {

/// Declares the statements of one query.
void parsePql(const Text& query, ScriptBuilder& builder);
/// Adds what the query names that Nostos does not have, up to any error in its syntax. It binds nothing.
void findLacksInPql(const Text& query, ScriptBuilder& builder, std::vector<PlanError>& lacks);

}  // namespace nostos
