// What Odysseus spells otherwise. Its calls become ours here, so that no operator needs to know of them.
#pragma once

#include "plans/script/script_builder.h"

namespace nostos::odysseus {

/// Whether only Odysseus has the operator, the operator's setting, or the aggregate function.
bool hasOperator(const Catalogue& catalogue, std::string_view kind);
bool hasSetting(std::string_view kind, std::string_view name);
bool hasAggregate(std::string_view name);

/// Rewrites the settings that need no further operator.
void respell(Call& call);
/// ScriptBuilder::bind, for a call in either spelling.
Stream bind(Call call, std::size_t port, ScriptBuilder& builder);
/// A stream's name may follow its user's, as in `System.plant`.
std::string nameInScope(const std::string& name, const ScriptBuilder& builder);

}  // namespace nostos::odysseus
