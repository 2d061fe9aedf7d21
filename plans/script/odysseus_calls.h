// What the rewritings of Odysseus's settings and operators share.
#pragma once

#include "plans/script/script_builder.h"

namespace nostos::odysseus {

Literal textAt(const Place& place, std::string_view text);
Literal listAt(const Place& place, std::vector<Literal> items);
/// Removes a parameter from the call.
std::optional<Literal> takeArgument(Call& call, std::string_view name);
/// Of those that are accepted, but ask for output that Nostos does not write.
void warnOfUnmetSettings(Call& call, ScriptBuilder& builder);

}  // namespace nostos::odysseus
