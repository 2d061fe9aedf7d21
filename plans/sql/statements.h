// Reads SQL statements, and declares the streams that they name.
#pragma once

#include "plans/script/script_builder.h"

namespace nostos::sql {

/// Declares the statements of one query.
void parseSql(const Text& query, ScriptBuilder& builder);
/// Declares nothing, and only looks for the types, functions and options that Nostos lacks.
void findLacksInSql(const Text& query, ScriptBuilder& builder, std::vector<PlanError>& lacks);

}  // namespace nostos::sql
