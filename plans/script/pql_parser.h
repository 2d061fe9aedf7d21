// Reads PQL statements: `name = OPERATOR({key=value, ...}, input, ...)`.
#pragma once

#include "plans/script/script_builder.h"

namespace nostos {

/// Declares the statements of one query.
void parsePql(const Text& query, ScriptBuilder& builder);

}  // namespace nostos
